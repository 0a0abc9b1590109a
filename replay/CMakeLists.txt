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
