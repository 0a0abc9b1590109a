# Agents that use libsurefoot-agent.so as a profiler would, and the programs that they watch.

add_library(sf_test_agent OBJECT test_agent.c)
target_link_libraries(sf_test_agent PUBLIC sf_image sf_in_handler sf_jni sf_sampler surefoot-agent)

function(add_test_agent name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE sf_test_agent ${CMAKE_DL_LIBS})
endfunction()

add_test_agent(bench bench.c)
