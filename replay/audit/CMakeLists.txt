find_package(Threads REQUIRED)

add_library(sf_audit STATIC
  aarch64.c
  archives.c
  audit.c
  copy.c
  differences.c
  edges.c
  facts.c
  findings.c
  graph.c
  inventory.c
  links.c
  report_json.c
  report_text.c
  stops.c
  x86_64.c)
target_link_libraries(sf_audit PUBLIC sf_show Threads::Threads)

add_subdirectory(tests)
