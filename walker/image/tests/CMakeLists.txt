sf_add_unit_test(image_own_process_test SOURCES own_process_test.c
                 LIBRARIES sf_image ${CMAKE_DL_LIBS})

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
  sf_add_unit_test(image_${name}_test SOURCES ${name}_test.c LIBRARIES sf_image ${CMAKE_DL_LIBS})
  target_compile_definitions(image_${name}_test PRIVATE
                             FIXTURE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(image_${name}_test image_fixtures)
endforeach()
