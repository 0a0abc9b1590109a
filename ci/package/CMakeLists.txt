# What gets installed: the library for embedders, the manual page, and the .deb and the tarball.
# The command looks in ../lib, ../libexec and ../share/surefoot, so these folders are the same everywhere.

include(CMakePackageConfigHelpers)

set(parts sf_base sf_unwind sf_hotspot sf_analysis sf_site sf_walk sf_fast sf_image)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/walker/include/*.h)

# The shared library exports what the public headers declare.
set(exports)
foreach(header IN LISTS headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} declarations REGEX "^[a-z].*[ *]sf_[a-z0-9_]+\\(")
  string(REGEX MATCHALL "sf_[a-z0-9_]+\\(" names "${declarations}")
  list(APPEND exports ${names})
endforeach()
string(REPLACE "(" "" exports "${exports}")
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${version_script}
     CONTENT "SUREFOOT_@PROJECT_VERSION_MAJOR@ { global: @exports@; local: *; };\n" @ONLY)

list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(sf_static STATIC ${objects})
add_library(sf_shared SHARED ${objects})
set_target_properties(sf_static sf_shared PROPERTIES OUTPUT_NAME surefoot LINKER_LANGUAGE C)
set_target_properties(sf_shared PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      EXPORT_NAME surefoot LINK_DEPENDS ${version_script})
target_link_libraries(sf_shared PRIVATE ${parts})
# Capstone keeps pointers to its allocator.
target_link_options(sf_shared PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete)

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/surefoot.1)
add_custom_command(OUTPUT ${manual} DEPENDS surefoot write-manual
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual ${sf_command} ${manual}
                   COMMENT "Writing the manual page" VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual})

configure_file(surefoot.pc.in surefoot.pc @ONLY)
write_basic_package_version_file(SurefootConfigVersion.cmake COMPATIBILITY SameMinorVersion)

add_custom_target(installed_files)
add_dependencies(installed_files surefoot sf_static sf_shared surefoot-agent surefoot-probe workloads manual)
install(TARGETS surefoot DESTINATION bin)
install(TARGETS sf_static surefoot-agent surefoot-probe DESTINATION lib)
install(TARGETS surefoot-host surefoot-primordial DESTINATION libexec)
install(TARGETS sf_shared EXPORT Surefoot DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT Surefoot FILE SurefootConfig.cmake NAMESPACE Surefoot:: DESTINATION lib/cmake/Surefoot)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/SurefootConfigVersion.cmake DESTINATION lib/cmake/Surefoot)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/surefoot.pc DESTINATION lib/pkgconfig)
install(FILES ${headers} DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/oracle/include/ DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME surefoot)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/surefoot)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION share/doc/surefoot)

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

# Built here too, so that the compilers' warnings and clang-tidy see it.
add_library(sf_example OBJECT tests/example/exit_stack.c)
target_link_libraries(sf_example PRIVATE sf_core)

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
