# The flame graph's page is compiled in, as a list of character constants.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame_graph.html)
file(READ flame_graph.html page HEX)
string(REGEX REPLACE ".." "'\\\\x\\0'," page "${page}")
file(CONFIGURE OUTPUT flame_graph.html.inc CONTENT "${page}\n")

add_library(sf_profile STATIC
  call_tree.c
  collapsed.c
  flame_graph.c
  intern.c
  jfr.c
  jfr_encoding.c
  receiver.c
  sample.c)
target_include_directories(sf_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sf_profile PUBLIC sf_replay sf_live sf_message
                      PRIVATE sf_judge PkgConfig::replay_libraries)

target_sources(surefoot PRIVATE ../commands/profile.c agent_link.c attach.c run.c summary.c)
target_link_libraries(surefoot PRIVATE sf_profile)
add_dependencies(surefoot surefoot-agent)

add_subdirectory(tests)
