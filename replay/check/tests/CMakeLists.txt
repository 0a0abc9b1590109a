set(packs ${PROJECT_SOURCE_DIR}/corpus/packs)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_library(guests MODULE guests.c)
set_target_properties(guests PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(guests PRIVATE sf_judge sf_jni ${CMAKE_DL_LIBS})

add_test(NAME corpus COMMAND surefoot check ${packs})
set_tests_properties(corpus PROPERTIES LABELS corpus)
if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME check_command
           COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${PROJECT_BINARY_DIR}/live/check_command
                   ${here}/check-command $<TARGET_FILE:surefoot> ${packs} $<TARGET_FILE:guests>
                   $<TARGET_FILE:offline_walker>)
  add_test(NAME hard_cases COMMAND ${here}/hard-cases $<TARGET_FILE:surefoot>)
  set_tests_properties(check_command hard_cases PROPERTIES LABELS corpus)
endif()

sf_add_live_test(record_javac COMMAND ${here}/record-and-check javac 600)
sf_add_live_test(record_mixed EMULATED COMMAND ${here}/record-and-check mixed 300)
sf_add_live_test(record_zero ZERO COMMAND ${here}/record-and-check mixed 300)
sf_add_live_test(sources_test SOURCES sources_test.c LIBRARIES sf_judge)
sf_add_live_test(verify_command MIN_JDK 21
                 COMMAND ${here}/verify-command $<TARGET_FILE:guests> $<TARGET_FILE:live_walker>)
