add_library(sf_validate STATIC
  abilities.c
  child.c
  code_audit.c
  comparison.c
  crash_round_trip.c
  evidence.c
  identify.c
  jfr_samples.c
  plan.c
  report_files.c
  report_page.c
  report_text.c
  run_command.c
  run_result.c
  runner.c
  settings.c
  shrink.c
  staged_process.c
  survey.c
  validate.c
  validation.c
  vm_flags.c)
target_link_libraries(sf_validate PUBLIC sf_show PRIVATE sf_audit sf_check sf_session)

add_subdirectory(tests)
