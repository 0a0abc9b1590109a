sf_add_unit_test(judge_test SOURCES judge_test.c LIBRARIES sf_judge)
sf_add_unit_test(listing_test SOURCES listing_test.c LIBRARIES sf_judge)
sf_add_unit_test(jstack_test SOURCES jstack_test.c LIBRARIES sf_session)
sf_add_unit_test(calls_test SOURCES calls_test.c LIBRARIES sf_oracle_sample)
sf_add_unit_test(machine_test SOURCES machine_test.c LIBRARIES sf_oracle_jvm)
# It defines the rest of oracle/jvm itself.
sf_add_unit_test(java_truth_test
  SOURCES java_truth_test.c ../sample/java_truth.c ../sample/calls.c ../jvm/call_table.c
          ../jvm/machine_${CMAKE_SYSTEM_PROCESSOR}.c ../jvm/scopes.c
  LIBRARIES sf_judge sf_jni)
sf_add_unit_test(patched_entry_test SOURCES patched_entry_test.c LIBRARIES sf_judge)
target_compile_definitions(patched_entry_test PRIVATE PACKS="${PROJECT_SOURCE_DIR}/corpus/packs")
