# ci/mutate makes the layers SHARED, so that it can replace one file without linking the tests again.
if(NOT SF_CORE_LINKAGE)
  set(SF_CORE_LINKAGE STATIC)
endif()

# One library for each folder, which links only the one before it. sf_core_sources lists all their
# files, for those who compile or archive the core as a whole.
function(add_layer folder below)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE sources)
  add_library(sf_${folder} ${SF_CORE_LINKAGE} ${sources})
  target_link_libraries(sf_${folder} PUBLIC ${below})
  set_property(GLOBAL APPEND PROPERTY sf_core_sources ${sources})
endfunction()

add_layer(base ""
  arch.c array.c error.c map.c memory.c modules.c names.c rule.c)
target_include_directories(sf_base PUBLIC ../include)
add_layer(unwind "sf_base"
  cfi.c compact.c compact_encoding.c cursor.c expression.c fde.c unwind.c)
add_layer(hotspot "sf_unwind"
  chunks.c code_cache.c heap.c layout.c method.c nmethod.c stubs.c threads.c unexported.c
  unsigned5.c vm.c vmstructs.c zgc.c)
add_layer(analysis "sf_hotspot;PkgConfig::capstone"
  aarch64.c ahead.c behind.c capstone_memory.c dead_end.c decoder.c paths.c sequences.c state.c x86_64.c)
add_layer(site "sf_analysis"
  archive.c interpreter.c native.c nmethod.c preempt_stub.c site.c stub.c)
add_layer(walk "sf_site"
  continuation.c cursor.c deoptimization.c describe.c exception.c frozen.c prune.c
  step.c thawed.c walker.c wild_call.c zero.c)
add_layer(fast "sf_walk"
  body.c calls.c chains.c forms.c last_stack.c lines.c loop.c method_ids.c methods.c names.c
  page_copies.c sites.c walker.c)

# What the other parts link. A program with the property WITHOUT_ACCELERATOR gets only the reference.
add_library(sf_core INTERFACE)
target_link_libraries(sf_core INTERFACE
                      $<IF:$<BOOL:$<TARGET_PROPERTY:WITHOUT_ACCELERATOR>>,sf_walk,sf_fast>)

add_subdirectory(tests)
