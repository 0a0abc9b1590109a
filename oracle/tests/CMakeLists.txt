sf_add_unit_test(judge_test SOURCES judge_test.c LIBRARIES sf_judge)
sf_add_unit_test(jstack_test SOURCES jstack_test.c LIBRARIES sf_session)
sf_add_unit_test(calls_test SOURCES calls_test.c ../probe/calls.c LIBRARIES sf_judge sf_jni)
sf_add_unit_test(machine_test SOURCES machine_test.c
                 ../probe/machine_${CMAKE_SYSTEM_PROCESSOR}.c LIBRARIES sf_judge)
sf_add_unit_test(java_truth_test SOURCES java_truth_test.c ../probe/java_truth.c ../probe/calls.c
                 ../probe/machine_${CMAKE_SYSTEM_PROCESSOR}.c LIBRARIES sf_judge sf_jni)
