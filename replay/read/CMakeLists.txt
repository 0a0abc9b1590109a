add_library(sf_read_base STATIC
  base/clean_text.c
  base/json.c
  base/page_cache.c
  base/pool.c)
target_link_libraries(sf_read_base PUBLIC sf_core PkgConfig::json-c)

add_library(sf_read_stack STATIC
  stack/contents.c
  stack/frame_text.c
  stack/listing.c
  stack/merge.c
  stack/stack.c)
target_link_libraries(sf_read_stack PUBLIC sf_read_base sf_image sf_demangle)

add_library(sf_read_input STATIC
  input/crash.c
  input/examine.c
  input/file_finder.c
  input/findings.c
  input/input.c
  input/operands.c
  input/selection.c
  input/sources.c
  input/summary_json.c
  input/thread_walk.c)
target_link_libraries(sf_read_input PUBLIC sf_read_stack sf_debug_info PRIVATE PkgConfig::capstone)

add_library(sf_read_pack STATIC
  pack/extract.c
  pack/pack_input.c
  pack/stored_locks.c
  pack/stored_stack.c)
target_link_libraries(sf_read_pack PUBLIC sf_read_input sf_corpus)

add_library(sf_read_hserr STATIC
  hserr/binaries.c
  hserr/bytes.c
  hserr/code_map.c
  hserr/disassembly.c
  hserr/frame_line.c
  hserr/hserr.c
  hserr/libraries.c
  hserr/lines.c
  hserr/log.c
  hserr/reported.c
  hserr/scan.c
  hserr/summary.c
  hserr/walk.c)
target_link_libraries(sf_read_hserr PUBLIC sf_read_input)

add_library(sf_read_stopped STATIC
  stopped/crash.c
  stopped/crash_exception.c
  stopped/crash_reason.c
  stopped/identities.c
  stopped/kernel_registers.c
  stopped/stopped_jvm.c
  stopped/thread_containers.c
  stopped/thread_objects.c
  stopped/virtual_threads.c)
target_link_libraries(sf_read_stopped PUBLIC sf_read_input)

add_library(sf_read_process STATIC
  process/process_input.c
  process/process_memory.c
  process/tracer.c)
target_link_libraries(sf_read_process PUBLIC sf_read_stopped)

add_library(sf_read_core_file STATIC
  core_file/archives.c
  core_file/core_dump.c
  core_file/core_input.c
  core_file/debuginfod.c
  core_file/elf_core.c
  core_file/libraries.c
  core_file/link_map.c
  core_file/macho_core.c)
target_link_libraries(sf_read_core_file PUBLIC sf_read_stopped
                      PRIVATE PkgConfig::replay_libraries ${CMAKE_DL_LIBS})

add_library(sf_read STATIC
  open.c
  spool.c)
target_link_libraries(sf_read PUBLIC sf_read_core_file sf_read_hserr sf_read_pack sf_read_process
                      PRIVATE PkgConfig::replay_libraries)

add_subdirectory(hserr/tests)
