add_library(sf_diagnose_frames STATIC
  activation.c
  frame_reader.c
  inspector.c
  layouts.c
  monitors.c
  oop_maps.c
  scope_values.c
  stack_oops.c)
target_link_libraries(sf_diagnose_frames PUBLIC sf_read_stopped)
