# Listings leave out the columns that do not apply.
add_compile_options(-Wno-missing-field-initializers)

sf_add_unit_test(flow_x86_64_test SOURCES x86_64_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(flow_x86_64_stubs_test SOURCES x86_64_stubs_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(flow_dead_end_test SOURCES dead_end_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(flow_aarch64_test SOURCES aarch64_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(archive_test SOURCES archive_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(call_cache_test SOURCES call_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(method_cache_test SOURCES method_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(java_frames_test SOURCES java_frames_test.c LIBRARIES sf_core)
sf_add_unit_test(prune_test SOURCES prune_test.c LIBRARIES sf_core)
sf_add_unit_test(body_cache_test SOURCES body_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(walk_test SOURCES walk_test.c LIBRARIES sf_core)
sf_add_unit_test(instructions_test SOURCES instructions_test.c LIBRARIES sf_core)
sf_add_unit_test(rare_paths_test SOURCES rare_paths_test.c listing.c LIBRARIES sf_toy_jvm)
sf_add_unit_test(base_test SOURCES base_test.c LIBRARIES sf_core)

add_library(sf_toy_jvm STATIC toy_jvm.c toy_walk.c)
target_link_libraries(sf_toy_jvm PUBLIC sf_core PkgConfig::cmocka)
foreach(name accelerator code_cache describe metadata native_code zero vm java_walk continuation)
  sf_add_unit_test(${name}_test SOURCES ${name}_test.c LIBRARIES sf_toy_jvm)
endforeach()

# The slowest comes last, since ci/mutate stops at the first that fails.
sf_add_unit_test(forms_test SOURCES forms_test.c LIBRARIES sf_core)
