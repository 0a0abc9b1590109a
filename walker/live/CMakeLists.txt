find_package(Threads REQUIRED)
add_subdirectory(capstone)

set(system linux)
if(APPLE)
  set(system macos)
endif()
set(walk_sources collections.c kernel_copy_${system}.c lasting_memory.c os_${system}.c os_posix.c
                 own_memory.c)
add_library(sf_live STATIC ${walk_sources} libraries_${system}.c stack_switch.c thread_locals.c)
target_link_libraries(sf_live PUBLIC sf_image Threads::Threads)

if(APPLE)
  # See thread_locals.h. clang 14's GlobalISel would ignore the first option.
  target_compile_options(sf_live PUBLIC -femulated-tls -fno-global-isel)
  add_library(sf_sampler INTERFACE)
  target_link_libraries(sf_sampler INTERFACE sf_live)
else()
  target_sources(sf_live PRIVATE connection_linux.c)
  add_library(sf_sampler STATIC sampler/clocks_linux.c sampler/sampler.c sampler/thread_clocks.c)
  target_link_libraries(sf_sampler PUBLIC sf_live)
endif()

add_library(sf_message STATIC message.c queue.c)
target_link_libraries(sf_message PUBLIC sf_live sf_jni)

# For a library that walks in a signal handler. It gets a private copy of Capstone, and binds its
# symbols at once, so that no handler runs the dynamic loader. dyld does that unasked from macOS 12 on.
add_library(sf_in_handler STATIC agent/capstone_hooks.c)
target_link_libraries(sf_in_handler PUBLIC sf_own_capstone sf_core)
if(NOT APPLE)
  target_link_options(sf_in_handler INTERFACE LINKER:-z,now LINKER:-z,defs LINKER:-z,nodelete)
endif()
# zig's linker lacks this option. Only the tests' agents need it, having no list of exports.
if(NOT SUREFOOT_AGENT_ONLY)
  target_link_options(sf_in_handler INTERFACE LINKER:--exclude-libs,ALL)
endif()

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
  agent/requests.c
  agent/samples.c)
if(APPLE)
  target_sources(surefoot-agent PRIVATE agent/profile_macos.c)
else()
  target_sources(surefoot-agent PRIVATE agent/profile.c agent/profile_writer_linux.c)
endif()
# Optimised as a whole, a walk's code takes fewer cache lines. The agent compiles its own copy of
# the core for that, so that the installed archive holds only machine code.
get_property(core_sources GLOBAL PROPERTY sf_core_sources)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_sources(surefoot-agent PRIVATE ${core_sources} ${walk_sources})
  target_compile_options(surefoot-agent PRIVATE -fno-align-functions -fno-align-jumps
                         -fno-align-labels -fno-align-loops -fno-plt -fno-semantic-interposition)
  set_target_properties(surefoot-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
elseif(APPLE)
  target_sources(surefoot-agent PRIVATE ../core/analysis/capstone_memory.c) # for -femulated-tls
elseif(SUREFOOT_TARGET)
  target_sources(surefoot-agent PRIVATE ${core_sources} ${walk_sources})
  target_compile_options(surefoot-agent PRIVATE -flto)
  target_link_options(surefoot-agent PRIVATE -flto)
endif()
if(APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports_macos.txt)
  target_link_options(surefoot-agent PRIVATE LINKER:-exported_symbols_list,${exports})
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/agent/exports.map)
  target_link_options(surefoot-agent PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic)
endif()
set_target_properties(surefoot-agent PROPERTIES LINK_DEPENDS ${exports})
target_link_libraries(surefoot-agent PRIVATE sf_image sf_in_handler sf_message sf_sampler
                      ${CMAKE_DL_LIBS})

add_subdirectory(tests)
