# The flame graph's page is compiled in, as a list of character constants.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame_graph.html)
file(READ flame_graph.html page HEX)
string(REGEX REPLACE ".." "'\\\\x\\0'," page "${page}")
file(CONFIGURE OUTPUT flame_graph.html.inc CONTENT "${page}\n")

add_library(sf_profile STATIC
  agent_copy.c
  agent_link.c
  attach.c
  call_tree.c
  collapsed.c
  flame_graph.c
  intern.c
  jfr.c
  jfr_encoding.c
  known_names.c
  listener.c
  output_file.c
  program.c
  receiver.c
  run.c
  sample.c
  summary.c)
target_link_libraries(sf_profile PUBLIC sf_live sf_message sf_session sf_show)
target_include_directories(sf_profile PRIVATE ${PROJECT_BINARY_DIR})

add_subdirectory(tests)
