add_library(surefoot-probe MODULE agent.c)
set_target_properties(surefoot-probe PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(surefoot-probe PRIVATE sf_oracle_sample sf_oracle_step sf_sampler)
# Symbols are bound at once, so that no signal handler runs the dynamic loader.
target_link_options(surefoot-probe PRIVATE LINKER:-z,now LINKER:-z,defs LINKER:--exclude-libs,ALL)
