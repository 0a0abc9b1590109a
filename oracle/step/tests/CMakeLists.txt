sf_add_unit_test(shadow_test
  SOURCES shadow_test.c ../adopt.c ../backlog.c ../follow.c ../interpreted.c ../shadow.c
          ../../jvm/code_cache.c ../../jvm/code_events.c ../../jvm/scopes.c ../../jvm/vmstructs.c
  LIBRARIES sf_judge sf_jni ${CMAKE_DL_LIBS})
sf_add_unit_test(older_frames_test
  SOURCES older_frames_test.c ../older_frames.c ../shadow.c ../../jvm/scopes.c
          ../../jvm/machine_${CMAKE_SYSTEM_PROCESSOR}.c
  LIBRARIES sf_judge sf_jni)

set(stepped ${CMAKE_CURRENT_SOURCE_DIR}/stepped-workload)
sf_add_live_test(step_javac COMMAND ${stepped} javac 30000
  ^nmethod ^interpreter ^native$ adapters resolve_)
sf_add_live_test(step_short EMULATED COMMAND ${stepped} interpreter 4000 "method entry point")
sf_add_live_test(step_deoptimization COMMAND ${stepped} deoptimization 50000
  DeoptimizationBlob "deoptimization entry")
sf_add_live_test(step_exceptions COMMAND ${stepped} exceptions-c1 30000
  handle_exception unwind_exception)
sf_add_live_test(step_signals NEWEST COMMAND env DELAY=500ms ${stepped} signals 5000 ^native$)
sf_add_live_test(step_virtual_threads MIN_JDK 21 COMMAND ${stepped} virtual-threads 60000
  "cont.thaw$" "return.?barrier")
sf_add_live_test(step_frozen_caller MIN_JDK 21 COMMAND ${stepped} frozen-caller 60000 UncommonTrapBlob)

add_library(profiler-guest MODULE profiler_guest.c)
target_link_libraries(profiler-guest PRIVATE sf_oracle_jvm ${CMAKE_DL_LIBS})
sf_add_live_test(step_guest NEWEST
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stepped-guest $<TARGET_FILE:profiler-guest>)

# The probe once more, with faults planted in its walker.
add_library(planted-probe MODULE planted_faults.c $<TARGET_OBJECTS:surefoot-probe>)
set_target_properties(planted-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(planted-probe PRIVATE $<TARGET_PROPERTY:surefoot-probe,LINK_LIBRARIES>)
target_link_options(planted-probe PRIVATE $<TARGET_PROPERTY:surefoot-probe,LINK_OPTIONS>
  LINKER:--wrap=sf_walk LINKER:--wrap=sf_rule_apply LINKER:--wrap=sf_scorecard_add)
sf_add_live_test(planted_faults OLDEST NEWEST
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/planted-faults $<TARGET_FILE:planted-probe>)
