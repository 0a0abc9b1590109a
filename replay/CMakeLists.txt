pkg_check_modules(json-c REQUIRED IMPORTED_TARGET json-c)

add_library(sf_replay STATIC
  input/file_finder.c
  input/input.c
  output/frame_text.c
  output/text.c
  process/process_memory.c
  stack/stack.c)
target_include_directories(sf_replay PUBLIC .)
target_link_libraries(sf_replay PUBLIC sf_image PkgConfig::json-c)

add_executable(surefoot
  commands/command.c
  main.c)
target_compile_definitions(surefoot PRIVATE SF_VERSION="${PROJECT_VERSION}")
target_link_libraries(surefoot PRIVATE sf_replay)

target_sources(surefoot PRIVATE
  commands/check.c
  commands/record.c
  commands/verify.c
  judging/baseline.c
  judging/guest.c
  judging/guest_check.c
  judging/live_options.c
  judging/live_run.c
  judging/pack_check.c
  judging/score_report.c
  judging/side_by_side.c
  judging/tally.c)
target_link_libraries(surefoot PRIVATE sf_session)
add_dependencies(surefoot surefoot-probe)
