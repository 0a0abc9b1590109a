# The command with its parts and its manual page, and the .deb and the tarball. The command looks in
# ../lib, ../libexec and ../share/surefoot, so these folders are the same everywhere.

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/surefoot.1)
add_custom_command(OUTPUT ${manual} DEPENDS surefoot write-manual
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual ${sf_command} ${manual}
                   COMMENT "Writing the manual page" VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual})

add_dependencies(installed_files surefoot surefoot-probe workloads manual)
install(TARGETS surefoot DESTINATION bin)
install(TARGETS surefoot-probe DESTINATION lib)
install(TARGETS surefoot-host surefoot-primordial DESTINATION libexec)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/oracle/include/ DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME surefoot)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Stack walker for the HotSpot JVM")
set(CPACK_PACKAGE_DESCRIPTION
    "Walks Java, stub and native frames together, from a core file, an hs_err log or a running JVM,
and checks stack walkers against the JVM's own answers.")
set(CPACK_PACKAGE_CONTACT "The Surefoot project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jdk-headless)
include(CPack)

if(CMAKE_CROSSCOMPILING OR SUREFOOT_SANITIZE)
  return()
endif()
set(test ${CMAKE_CURRENT_SOURCE_DIR}/tests/package_test.sh ${PROJECT_BINARY_DIR}
         ${Java_JAVA_EXECUTABLE} $<TARGET_FILE:guests> $<TARGET_FILE:in_process_walker>)
add_test(NAME package COMMAND ${test} packages)
add_test(NAME package_clone COMMAND ${test} clone)
# The longest tests start first.
set_tests_properties(package package_clone PROPERTIES LABELS package TIMEOUT 300 COST 100)
set_tests_properties(package_clone PROPERTIES LABELS "package;thorough" SKIP_RETURN_CODE 77)
