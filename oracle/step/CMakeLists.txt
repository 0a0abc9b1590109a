target_sources(surefoot-probe PRIVATE
  adopt.c
  backlog.c
  blame.c
  burst.c
  code_events.c
  controller.c
  coverage.c
  follow.c
  grading.c
  guarded_memory.c
  interpreted.c
  keeper.c
  method_ids.c
  processor_${CMAKE_SYSTEM_PROCESSOR}.c
  own_blobs.c
  own_jvm.c
  shadow.c
  signals.c
  site.c
  skip.c
  suspension.c
  thread.c
  triggers.c
  walkers.c)
target_link_libraries(surefoot-probe PRIVATE sf_image)

add_subdirectory(tests)
