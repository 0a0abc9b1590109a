# Agents that use libsurefoot-agent.so as a profiler would, and the programs that they watch.

add_library(sf_test_agent OBJECT test_agent.c)
target_link_libraries(sf_test_agent PUBLIC sf_image sf_in_handler sf_jni sf_sampler surefoot-agent)

function(add_test_agent name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE sf_test_agent ${CMAKE_DL_LIBS})
endfunction()

add_test_agent(bench bench.c)
add_test_agent(handler_bench handler_bench.c)
add_test_agent(soak soak.c drop_in_check.c)

add_library(ticks MODULE ticks.c)
set_target_properties(ticks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(ticks PRIVATE sf_jni)

add_library(interposer SHARED interposer.c)
set_target_properties(interposer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(interposer PRIVATE ../..)
target_link_libraries(soak PRIVATE interposer sf_message)

file(GLOB programs CONFIGURE_DEPENDS *.java)
set(jar ${PROJECT_BINARY_DIR}/tests/agent-tests.jar)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g -Xlint:all,-options -d classes ${programs}
  COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C classes .
  DEPENDS ${programs}
  VERBATIM)
add_custom_target(agent_tests_jar ALL DEPENDS ${jar})

add_test_agent(api_test api_test.c other_threads.c)
target_compile_options(api_test PRIVATE -Wno-missing-prototypes) # JNI finds its functions by name
target_link_libraries(api_test PRIVATE sf_message)

function(add_plugin name frame_size)
  foreach(library ${name} ${name}_bare)
    add_library(${library} MODULE plugin.c)
    set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_compile_definitions(${library} PRIVATE NAME=${name} FRAME_SIZE=${frame_size})
  endforeach()
  if(NOT SUREFOOT_AGENT_ONLY)
    target_link_options(${name} PRIVATE LINKER:--build-id)
    target_link_options(${name}_bare PRIVATE LINKER:--build-id=none)
  endif()
  add_dependencies(api_test ${name})
endfunction()
add_plugin(plugin_a 16)
add_plugin(plugin_b 64)

# Its small stacks have no room for the dynamic loader, and its frames must show in profiles.
add_library(neighbours MODULE neighbours.c)
set_target_properties(neighbours PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(neighbours PRIVATE -fno-optimize-sibling-calls -fno-sanitize=all
                       -Wno-missing-prototypes -Wno-unused-parameter)
target_link_libraries(neighbours PRIVATE sf_jni Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(neighbours PRIVATE LINKER:-z,now)

add_library(clock_hook SHARED clock_hook.c)
set_target_properties(clock_hook PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(clock_hook PRIVATE ../..)
add_test_agent(guest_test guest_test.c)
target_compile_options(guest_test PRIVATE -Wno-missing-prototypes)
target_link_libraries(guest_test PRIVATE clock_hook)

add_library(sf_refusal OBJECT refusal.c)
target_include_directories(sf_refusal PUBLIC ../..)
sf_add_test_program(refusing SOURCES refusing.c LIBRARIES sf_refusal)

sf_add_live_test(agent_guest EMULATED OLDEST NEWEST
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/agent_test.sh guest ${PROJECT_BINARY_DIR})
sf_add_live_test(agent_api EMULATED
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/agent_test.sh api ${PROJECT_BINARY_DIR})
sf_add_live_test(agent_safety EMULATED THOROUGH_ON 11 17 21
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/agent_test.sh safety ${PROJECT_BINARY_DIR})
sf_add_live_test(agent_collections MIN_JDK 21
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/agent_test.sh collections ${PROJECT_BINARY_DIR})
sf_add_unit_test(agent_collections_test SOURCES collections_test.c LIBRARIES sf_live)
sf_add_unit_test(agent_handles_test SOURCES handles_test.c ../agent/handles.c LIBRARIES sf_message)
# With dlmopen, a plugin would load a second copy of the sanitizers' runtime.
if(NOT SUREFOOT_SANITIZE)
  set(has_name_spaces HAS_NAME_SPACES)
endif()
if(NOT SUREFOOT_AGENT_ONLY)
  sf_add_unit_test(agent_libraries_test SOURCES libraries_test.c ../agent/libraries.c
                   LIBRARIES sf_live sf_image ${CMAKE_DL_LIBS})
  target_compile_definitions(agent_libraries_test PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}/tests"
                             ${has_name_spaces})
  add_dependencies(agent_libraries_test plugin_a plugin_b)
endif()
sf_add_unit_test(agent_own_memory_test SOURCES own_memory_test.c
                 LIBRARIES sf_live $<$<PLATFORM_ID:Linux>:sf_refusal>)
sf_add_unit_test(agent_queue_test SOURCES queue_test.c LIBRARIES sf_live sf_message)
sf_add_unit_test(agent_system_test SOURCES system_test.c LIBRARIES sf_live ${CMAKE_DL_LIBS})
add_dependencies(agent_system_test plugin_a surefoot-agent)
sf_add_unit_test(agent_thread_locals_test SOURCES thread_locals_test.c LIBRARIES sf_live)
sf_add_unit_test(agent_capstone_hooks_test SOURCES capstone_hooks_test.c ../agent/capstone_hooks.c
                 LIBRARIES sf_core)

sf_add_test_program(whole_capstone SOURCES print_decodings.c LIBRARIES sf_core)
sf_add_test_program(own_capstone SOURCES print_decodings.c LIBRARIES sf_own_capstone sf_core)
add_test(NAME agent_own_capstone_test
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/own-capstone-test $<TARGET_FILE:whole_capstone>
                 $<TARGET_FILE:own_capstone> ${CMAKE_CROSSCOMPILING_EMULATOR})
set_tests_properties(agent_own_capstone_test PROPERTIES LABELS unit)

sf_ship_tests(api_test plugin_a plugin_b own_capstone whole_capstone)
if(SUREFOOT_AGENT_ONLY)
  add_dependencies(shipped_tests agent_tests_jar)
  install(FILES ${jar} DESTINATION tests COMPONENT tests EXCLUDE_FROM_ALL)
endif()
