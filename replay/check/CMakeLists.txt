add_library(sf_check STATIC
  add.c
  alignment.c
  baseline.c
  check.c
  check_jobs.c
  coverage_report.c
  gate.c
  guest_check.c
  limits.c
  live_report.c
  live_run.c
  method_keys.c
  pack_check.c
  score_report.c
  scorer.c
  shapes.c
  side_by_side.c
  snapshot_readings.c)
target_link_libraries(sf_check PUBLIC sf_batch sf_guest sf_session sf_show)

add_subdirectory(tests)
