pkg_check_modules(json-c REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(replay_libraries REQUIRED IMPORTED_TARGET libelf libzstd zlib)

add_library(sf_replay STATIC
  core_file/archives.c
  core_file/core_dump.c
  core_file/core_input.c
  core_file/debuginfod.c
  core_file/elf_core.c
  core_file/libraries.c
  core_file/link_map.c
  core_file/macho_core.c
  input/file_finder.c
  input/input.c
  input/open.c
  input/page_cache.c
  input/spool.c
  input/thread_walk.c
  output/explain.c
  output/frame_text.c
  output/json.c
  output/junit.c
  output/markup.c
  output/rule_text.c
  output/stack_json.c
  output/stack_text.c
  output/summary_json.c
  output/text.c
  packs/extract.c
  packs/pack_input.c
  packs/stored_stack.c
  process/process_input.c
  process/process_memory.c
  process/tracer.c
  stack/listing.c
  stack/merge.c
  stack/stack.c
  stopped/crash.c
  stopped/identities.c
  stopped/kernel_registers.c
  stopped/stopped_jvm.c
  stopped/thread_containers.c
  stopped/thread_objects.c
  stopped/virtual_threads.c)
target_include_directories(sf_replay PUBLIC .)
target_link_libraries(sf_replay PUBLIC sf_image sf_corpus PkgConfig::json-c
                      PRIVATE PkgConfig::replay_libraries ${CMAKE_DL_LIBS})

add_executable(surefoot
  commands/command.c
  commands/extract.c
  commands/request.c
  commands/walk.c
  main.c)
target_compile_definitions(surefoot PRIVATE SF_VERSION="${PROJECT_VERSION}")
target_link_libraries(surefoot PRIVATE sf_replay)

target_sources(surefoot PRIVATE
  commands/add.c
  commands/check.c
  commands/record.c
  commands/validate.c
  commands/verify.c
  judging/baseline.c
  judging/coverage_report.c
  judging/check_jobs.c
  judging/guest.c
  judging/coverage_report.c
  judging/guest_check.c
  judging/live_options.c
  judging/live_run.c
  judging/method_keys.c
  judging/pack_check.c
  judging/pack_paths.c
  judging/score_report.c
  judging/side_by_side.c
  judging/variety.c
  judging/tally.c
  validate/battery.c
  validate/child.c
  validate/comparison.c
  validate/crash_trip.c
  validate/identify.c
  validate/jfr_health.c
  validate/plan.c
  validate/report_page.c
  validate/report_text.c
  validate/run_result.c
  validate/survey.c
  validate/validation.c)
target_link_libraries(surefoot PRIVATE sf_session)
add_dependencies(surefoot surefoot-probe)

add_subdirectory(tests)
add_subdirectory(hserr)
add_subdirectory(judging/tests)
add_subdirectory(profile)
add_subdirectory(validate/tests)
