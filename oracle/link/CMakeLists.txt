add_library(sf_oracle_link STATIC
  frame_listings.c recorder_link.c)
set_target_properties(sf_oracle_link PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(sf_oracle_link PUBLIC sf_oracle_jvm)
