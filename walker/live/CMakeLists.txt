find_package(Threads REQUIRED)
add_subdirectory(capstone)

set(walk_sources collections.c kernel_copy_linux.c lasting_memory.c os_linux.c os_posix.c
                 own_memory.c pipe_copy.c)
add_library(sf_live STATIC ${walk_sources} connection_linux.c libraries_linux.c stack_switch.c)
target_link_libraries(sf_live PUBLIC sf_core Threads::Threads)

add_library(sf_sampler STATIC sampler/clocks_linux.c sampler/sampler.c sampler/thread_clocks.c)
target_link_libraries(sf_sampler PUBLIC sf_live)

add_library(sf_message STATIC message.c queue.c)
target_link_libraries(sf_message PUBLIC sf_live sf_jni)

# For a library that walks in a signal handler. It gets a private copy of Capstone, and binds its
# symbols at once, so that no handler runs the dynamic loader.
add_library(sf_in_handler STATIC agent/capstone_hooks.c)
target_link_libraries(sf_in_handler PUBLIC sf_own_capstone sf_core)
target_link_options(sf_in_handler INTERFACE
                    LINKER:--exclude-libs,ALL LINKER:-z,now LINKER:-z,defs LINKER:-z,nodelete)

add_library(surefoot-agent SHARED
  agent/agent.c
  agent/call_trace.c
  agent/handles.c
  agent/java_threads.c
  agent/libraries.c
  agent/method_ids.c
  agent/mixed_walk.c
  agent/options.c
  agent/other_thread.c
  agent/own_thread.c
  agent/pool.c
  agent/profile.c
  agent/profile_writer_linux.c
  agent/requests.c
  agent/samples.c)
# Optimised as a whole, a walk's code takes fewer cache lines. The agent compiles its own copy of
# the core for that, so that the installed archive holds only machine code.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  get_property(core_sources GLOBAL PROPERTY sf_core_sources)
  target_sources(surefoot-agent PRIVATE ${core_sources} ${walk_sources})
  target_compile_options(surefoot-agent PRIVATE -fno-align-functions -fno-align-jumps
                         -fno-align-labels -fno-align-loops -fno-plt -fno-semantic-interposition)
  set_target_properties(surefoot-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map)
set_target_properties(surefoot-agent PROPERTIES LINK_DEPENDS ${exports})
target_link_libraries(surefoot-agent PRIVATE sf_image sf_in_handler sf_message sf_sampler
                      ${CMAKE_DL_LIBS})
target_link_options(surefoot-agent PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic)

add_subdirectory(tests)
