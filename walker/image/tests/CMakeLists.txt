sf_add_unit_test(image_own_process_test SOURCES own_process_test.c
                 LIBRARIES sf_image ${CMAKE_DL_LIBS})

# The C and C++ libraries of this machine and, if they are installed, those for AArch64.
sf_add_test_program(compare_with_libdw SOURCES compare_with_libdw.c
                    LIBRARIES sf_debug_info PkgConfig::elfutils)
set(libraries)
foreach(folder /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/aarch64-linux-gnu/lib)
  file(GLOB found ${folder}/ld-linux*.so.? ${folder}/lib[cm].so.6 ${folder}/libstdc++.so.6)
  list(APPEND libraries ${found})
endforeach()
add_test(NAME image_libdw_test COMMAND compare_with_libdw ${libraries})
set_tests_properties(image_libdw_test PROPERTIES LABELS unit)

# Before release 15, ld64.lld does not relocate __eh_frame.
find_program(SUREFOOT_LD64 NAMES ld64.lld-19 ld64.lld-16 ld64.lld-15)
find_program(SUREFOOT_CLANG clang)
find_program(SUREFOOT_LLVM_OBJDUMP llvm-objdump)
if(SUREFOOT_LD64 AND SUREFOOT_CLANG AND SUREFOOT_LLVM_OBJDUMP)
  add_custom_command(
    OUTPUT arm64-stripped/libjvm.dylib
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-macho-fixtures ${SUREFOOT_CLANG} ${SUREFOOT_LD64}
            ${CMAKE_CURRENT_SOURCE_DIR}/macho_fixture.c
    DEPENDS build-macho-fixtures macho_fixture.c
    VERBATIM)
  add_custom_target(macho_fixtures DEPENDS arm64-stripped/libjvm.dylib)
  foreach(name dyld_list macho)
    sf_add_unit_test(image_${name}_test SOURCES ${name}_test.c LIBRARIES sf_image ${CMAKE_DL_LIBS})
    target_compile_definitions(image_${name}_test PRIVATE FIXTURE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
    add_dependencies(image_${name}_test macho_fixtures)
  endforeach()
else()
  message(STATUS "Mach-O images are not tested: that takes clang, llvm and lld-16")
endif()

# The fixtures are x86-64 code, and are loaded into the test.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
add_custom_command(
  OUTPUT libfixture.so
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-fixtures ${CMAKE_C_COMPILER}
          ${CMAKE_CURRENT_SOURCE_DIR}/fixture.S
  DEPENDS build-fixtures fixture.S
  VERBATIM)
add_custom_target(image_fixtures DEPENDS libfixture.so)

foreach(name cfi modules)
  sf_add_unit_test(image_${name}_test SOURCES ${name}_test.c
                   LIBRARIES sf_image sf_demangle ${CMAKE_DL_LIBS})
  target_compile_definitions(image_${name}_test PRIVATE
                             FIXTURE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(image_${name}_test image_fixtures)
endforeach()

add_custom_command(
  OUTPUT debug/mini.so
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-debug-fixtures ${CMAKE_C_COMPILER}
          ${CMAKE_CURRENT_SOURCE_DIR}/debug_info_fixture.c
  DEPENDS build-debug-fixtures debug_info_fixture.c
  VERBATIM)
add_custom_target(debug_fixtures DEPENDS debug/mini.so)
sf_add_test_program(print_debug_info SOURCES print_debug_info.c LIBRARIES sf_debug_info)
add_dependencies(print_debug_info debug_fixtures)
add_test(NAME image_debug_info_test
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debug-info-test $<TARGET_FILE:print_debug_info>
                 ${CMAKE_CURRENT_BINARY_DIR}/debug)
set_tests_properties(image_debug_info_test PROPERTIES LABELS unit)
