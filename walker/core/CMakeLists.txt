add_library(sf_core STATIC
  analysis/aarch64.c
  analysis/ahead.c
  analysis/behind.c
  analysis/forms.c
  analysis/instruction.c
  analysis/paths.c
  analysis/state.c
  analysis/x86_64.c
  hotspot/chunks.c
  hotspot/code_cache.c
  hotspot/heap.c
  hotspot/layout.c
  hotspot/method.c
  hotspot/nmethod.c
  hotspot/stubs.c
  hotspot/threads.c
  hotspot/unexported.c
  hotspot/unsigned5.c
  hotspot/vm.c
  hotspot/vmstructs.c
  hotspot/zgc.c
  support/array.c
  support/error.c
  support/map.c
  walk/arch.c
  walk/continuation.c
  walk/cursor.c
  walk/deoptimization.c
  walk/describe.c
  walk/frozen.c
  walk/inspect.c
  walk/memory.c
  walk/modules.c
  walk/names.c
  walk/rule.c
  walk/site.c
  walk/site_interpreter.c
  walk/site_native.c
  walk/site_nmethod.c
  walk/walk.c
  walk/walker.c
  walk/wild_call.c
  walk/zero.c)
target_include_directories(sf_core PUBLIC ../include ..)
target_link_libraries(sf_core PUBLIC PkgConfig::capstone)

add_subdirectory(tests)
