add_library(sf_batch STATIC
  file_list.c
  jobs.c)
target_link_libraries(sf_batch PUBLIC sf_read PRIVATE sf_session)
