add_library(sf_triage STATIC
  crash_signature.c
  groups.c
  signature.c
  triage.c)
target_link_libraries(sf_triage PUBLIC sf_batch sf_show)

add_subdirectory(tests)
