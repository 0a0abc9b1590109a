sf_add_unit_test(judge_test SOURCES judge_test.c LIBRARIES sf_judge)
sf_add_unit_test(listing_test SOURCES listing_test.c LIBRARIES sf_judge)
sf_add_unit_test(jstack_test SOURCES jstack_test.c LIBRARIES sf_session)
sf_add_unit_test(calls_test SOURCES calls_test.c LIBRARIES sf_oracle_sample)
sf_add_unit_test(machine_test SOURCES machine_test.c LIBRARIES sf_oracle_jvm)
# It defines the rest of oracle/jvm itself.
sf_add_unit_test(java_truth_test
  SOURCES java_truth_test.c ../sample/agct_trust.c ../sample/java_truth.c ../sample/calls.c
          ../sample/redirected_return.c
          ../jvm/call_table.c
          ../jvm/machine_${CMAKE_SYSTEM_PROCESSOR}.c ../jvm/scopes.c
  LIBRARIES sf_judge sf_jni)
sf_add_unit_test(own_readings_test SOURCES own_readings_test.c ../jvm/own_readings.c ../jvm/scopes.c
                 LIBRARIES sf_judge sf_jni)
sf_add_unit_test(patched_entry_test SOURCES patched_entry_test.c LIBRARIES sf_judge)
target_compile_definitions(patched_entry_test PRIVATE PACKS="${PROJECT_SOURCE_DIR}/corpus/packs")

# The probe once more, comparing the sampling oracle with the stepping one.
add_library(comparing-probe MODULE agct_comparison.c $<TARGET_OBJECTS:surefoot-probe>)
set_target_properties(comparing-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(comparing-probe PRIVATE $<TARGET_PROPERTY:surefoot-probe,LINK_LIBRARIES>)
target_link_options(comparing-probe PRIVATE $<TARGET_PROPERTY:surefoot-probe,LINK_OPTIONS>
  LINKER:--wrap=sf_grade_step)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(agct_trust ${here}/agct-trust $<TARGET_FILE:comparing-probe> 15000 exceptions interpreter)
sf_add_live_test(agct_trust NEWEST MIN_JDK 21 COMMAND ${agct_trust} virtual-threads)
sf_add_live_test(agct_trust_oldest OLDEST COMMAND ${agct_trust})

add_library(locking_threads MODULE locking_threads.c)
set_target_properties(locking_threads PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(locking_threads PRIVATE sf_jni)
sf_add_live_test(no_deadlock NEWEST COMMAND ${here}/no-deadlock $<TARGET_FILE:locking_threads>)
