add_library(sf_oracle_sample STATIC
  agct_trust.c
  calls.c
  java_truth.c
  redirected_return.c
  sampling.c
  suspended_threads.c)
set_target_properties(sf_oracle_sample PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(sf_oracle_sample PUBLIC sf_oracle_link PRIVATE sf_sampler)
