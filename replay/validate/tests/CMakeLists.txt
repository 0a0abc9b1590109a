add_library(hide_field MODULE hide_field.c)
set_target_properties(hide_field PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(hide_field PRIVATE sf_judge sf_jni ${CMAKE_DL_LIBS})

sf_add_unit_test(validate_flags_test SOURCES flags_test.c LIBRARIES sf_validate)
add_test(NAME validate_needs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/needs)
set_tests_properties(validate_needs PROPERTIES LABELS unit)
sf_add_test_program(conclude SOURCES conclude.c LIBRARIES sf_validate)

sf_add_live_test(validate_command MIN_JDK 25 TIMEOUT 400
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/validate-command $<TARGET_FILE:guests>
                         $<TARGET_FILE:hide_field> $<TARGET_FILE:conclude>)
