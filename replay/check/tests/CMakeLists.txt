set(packs ${PROJECT_SOURCE_DIR}/corpus/packs)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_library(guests MODULE guests.c)
set_target_properties(guests PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(guests PRIVATE sf_judge sf_jni ${CMAKE_DL_LIBS})

sf_add_unit_test(alignment_test SOURCES alignment_test.c LIBRARIES sf_check)

add_test(NAME corpus COMMAND surefoot check ${packs})
set_tests_properties(corpus PROPERTIES LABELS corpus)
if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME check_command
           COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${PROJECT_BINARY_DIR}/live/check_command
                   ${here}/check-command $<TARGET_FILE:surefoot> ${packs} $<TARGET_FILE:guests>
                   $<TARGET_FILE:offline_walker>)
  add_test(NAME hard_cases COMMAND ${here}/hard-cases $<TARGET_FILE:surefoot>)

  sf_add_test_program(reference_only SOURCES check_packs.c reference_only.c LIBRARIES sf_check)
  set_target_properties(reference_only PROPERTIES WITHOUT_ACCELERATOR ON)
  sf_add_test_program(faulty_drop_in SOURCES check_packs.c faulty_drop_in.c LIBRARIES sf_check)
  target_link_options(faulty_drop_in PRIVATE LINKER:--wrap=sf_fast_walk_java_frames)
  add_test(NAME fast_path
           COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${PROJECT_BINARY_DIR}/live/fast_path
                   ${here}/fast-path $<TARGET_FILE:surefoot> ${packs} $<TARGET_FILE:reference_only>
                   $<TARGET_FILE:faulty_drop_in>)
  sf_add_test_program(trimmed_capstone SOURCES check_packs.c LIBRARIES sf_own_capstone sf_check)
  add_test(NAME corpus_on_trimmed_capstone COMMAND trimmed_capstone ${packs}/${CMAKE_SYSTEM_PROCESSOR})
  set_tests_properties(corpus_on_trimmed_capstone PROPERTIES LABELS "corpus;thorough")
  sf_add_test_program(misdescribing SOURCES check_packs.c misdescribing.c LIBRARIES sf_check)
  target_link_options(misdescribing PRIVATE
                      LINKER:--wrap=sf_describe LINKER:--wrap=sf_fast_path_walk)
  add_test(NAME misdescriptions
           COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder
                   ${PROJECT_BINARY_DIR}/live/misdescriptions
                   ${here}/misdescriptions $<TARGET_FILE:misdescribing> ${packs})
  set_tests_properties(misdescriptions check_command hard_cases fast_path PROPERTIES LABELS corpus)
endif()

sf_add_live_test(record_javac THOROUGH_ON 11 17 COMMAND ${here}/record-and-check javac 600)
sf_add_live_test(record_mixed EMULATED COMMAND ${here}/record-and-check mixed 300)
sf_add_live_test(compilation_log OLDEST NEWEST COMMAND ${here}/compilation-log)
sf_add_live_test(record_zero ZERO COMMAND ${here}/record-and-check mixed 300)
sf_add_live_test(sources_test THOROUGH_ON 11 17 25 SOURCES sources_test.c LIBRARIES sf_judge)
sf_add_live_test(verify_command THOROUGH_ON 21 MIN_JDK 21
                 COMMAND ${here}/verify-command $<TARGET_FILE:guests> $<TARGET_FILE:live_walker>)
