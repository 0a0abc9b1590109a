add_library(sf_live STATIC own_memory.c)
target_link_libraries(sf_live PUBLIC sf_core)

find_package(Threads REQUIRED)
add_library(sf_sampler STATIC sampler/sampler.c)
target_link_libraries(sf_sampler PUBLIC sf_core Threads::Threads)
