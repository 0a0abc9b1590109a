# What the other parts need for showing code, and no walk does.
add_library(sf_api STATIC frame_pointers.c inspection.c)
target_link_libraries(sf_api PUBLIC sf_walk)
target_link_libraries(sf_core INTERFACE sf_api)
