add_library(sf_core STATIC
  support/array.c
  support/error.c
  support/map.c
  walk/arch.c
  walk/memory.c
  walk/modules.c
  walk/names.c
  walk/rule.c)
target_include_directories(sf_core PUBLIC ../include ..)
target_link_libraries(sf_core PUBLIC PkgConfig::capstone)
