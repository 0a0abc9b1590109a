add_executable(surefoot
  add.c
  audit.c
  check.c
  command.c
  extract.c
  input_options.c
  live_options.c
  main.c
  profile.c
  record.c
  triage.c
  validate.c
  verify.c
  walk.c
  walker_option.c)
target_link_libraries(surefoot PRIVATE sf_audit sf_check sf_profile sf_triage sf_validate)
target_compile_definitions(surefoot PRIVATE SF_VERSION="${PROJECT_VERSION}")
add_dependencies(surefoot surefoot-agent surefoot-host surefoot-probe)
