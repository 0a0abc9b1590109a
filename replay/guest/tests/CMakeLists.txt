set(packs ${PROJECT_SOURCE_DIR}/corpus/packs)

sf_add_unit_test(eh_frame_test SOURCES eh_frame_test.c LIBRARIES sf_guest sf_image)
target_compile_definitions(eh_frame_test PRIVATE PACKS="${packs}")

add_library(in_process_guests MODULE in_process_guests.c)
set_target_properties(in_process_guests PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
sf_build_for_host(in_process_guests)

# These use the x86-64 packs.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

sf_add_unit_test(in_process_test SOURCES in_process_test.c LIBRARIES sf_guest)
target_compile_definitions(in_process_test PRIVATE
                           PACKS="${packs}/x86_64" GUESTS="$<TARGET_FILE:in_process_guests>")
add_dependencies(in_process_test in_process_guests surefoot-host)

add_test(NAME in_process_command
         COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${PROJECT_BINARY_DIR}/live/in_process_command
                 ${CMAKE_CURRENT_SOURCE_DIR}/in-process-command $<TARGET_FILE:surefoot> ${packs}
                 $<TARGET_FILE:in_process_guests> $<TARGET_FILE:in_process_walker>)
set_tests_properties(in_process_command PROPERTIES LABELS corpus)
