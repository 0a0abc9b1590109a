add_library(sf_diagnose_frames STATIC
  activation.c
  bytecodes.c
  frame_reader.c
  inspector.c
  layouts.c
  locals.c
  method_tables.c
  monitors.c
  oop_maps.c
  scope_values.c
  slot_flow.c
  stack_oops.c
  variables.c)
target_link_libraries(sf_diagnose_frames PUBLIC sf_read_stopped)

sf_add_unit_test(slot_flow_test SOURCES tests/slot_flow_test.c LIBRARIES sf_diagnose_frames)
