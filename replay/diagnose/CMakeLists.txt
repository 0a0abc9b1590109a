add_library(sf_diagnose STATIC
  cause.c
  cause_sentence.c)
target_link_libraries(sf_diagnose PUBLIC sf_read)

add_subdirectory(frames)
add_subdirectory(hangs)
add_subdirectory(tests)
