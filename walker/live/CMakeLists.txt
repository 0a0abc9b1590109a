add_library(sf_live STATIC own_memory.c)
target_link_libraries(sf_live PUBLIC sf_core)
