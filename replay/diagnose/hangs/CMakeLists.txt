add_library(sf_diagnose_hangs STATIC
  class_init.c
  contention.c
  deadlocks.c
  graph.c
  hangs.c
  java_waits.c
  monitor_owners.c
  pinning.c
  synchronizers.c
  vm_waits.c)
target_link_libraries(sf_diagnose_hangs PUBLIC sf_diagnose_frames)

add_subdirectory(tests)
