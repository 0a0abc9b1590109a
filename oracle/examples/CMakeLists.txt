add_library(live_walker MODULE live_walker.c)
target_link_libraries(live_walker PRIVATE sf_jni ${CMAKE_DL_LIBS})

add_library(offline_walker MODULE offline_walker.c)
target_include_directories(offline_walker PRIVATE ../include ${PROJECT_SOURCE_DIR}/walker/include)

# sf_build_for_host(TARGET): a sanitizer's shadow memory would take a JVM's addresses.
function(sf_build_for_host target)
  target_include_directories(${target} PRIVATE
                             ${PROJECT_SOURCE_DIR}/oracle/include ${PROJECT_SOURCE_DIR}/walker/include)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

add_library(in_process_walker MODULE in_process_walker.c)
sf_build_for_host(in_process_walker)

set_target_properties(in_process_walker live_walker offline_walker PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
