# Agents that use libsurefoot-agent.so as a profiler would, and the programs that they watch.

add_library(sf_test_agent OBJECT test_agent.c)
target_link_libraries(sf_test_agent PUBLIC sf_image sf_in_handler sf_jni sf_sampler surefoot-agent)

function(add_test_agent name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE sf_test_agent ${CMAKE_DL_LIBS})
endfunction()

add_test_agent(bench bench.c)
add_test_agent(soak soak.c)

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
