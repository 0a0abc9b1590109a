add_library(sf_oracle_step STATIC
  adopt.c
  backlog.c
  blame.c
  burst.c
  chunks.c
  code_position.c
  controller.c
  descriptions.c
  follow.c
  grading.c
  guarded_memory.c
  interpreted.c
  older_frames.c
  pacing.c
  processor_${CMAKE_SYSTEM_PROCESSOR}.c
  shadow.c
  signals.c
  skip.c
  snapshot_picker.c
  thread.c
  triggers.c
  walkers.c)
set_target_properties(sf_oracle_step PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(sf_oracle_step PUBLIC sf_oracle_link PRIVATE sf_image sf_live)
