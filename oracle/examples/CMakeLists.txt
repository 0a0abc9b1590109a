add_library(live_walker MODULE live_walker.c)
target_link_libraries(live_walker PRIVATE sf_jni ${CMAKE_DL_LIBS})

add_library(offline_walker MODULE offline_walker.c)
target_include_directories(offline_walker PRIVATE ../include ${PROJECT_SOURCE_DIR}/walker/include)

set_target_properties(live_walker offline_walker PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
