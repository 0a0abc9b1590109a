# Listings leave out the columns that do not apply.
add_compile_options(-Wno-missing-field-initializers)

sf_add_unit_test(flow_x86_64_test SOURCES x86_64_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(flow_aarch64_test SOURCES aarch64_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(archive_test SOURCES archive_test.c listing.c LIBRARIES sf_core)
sf_add_unit_test(call_cache_test SOURCES call_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(method_cache_test SOURCES method_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(forms_test SOURCES forms_test.c LIBRARIES sf_core)
sf_add_unit_test(java_frames_test SOURCES java_frames_test.c LIBRARIES sf_core)
sf_add_unit_test(prune_test SOURCES prune_test.c LIBRARIES sf_core)
sf_add_unit_test(body_cache_test SOURCES body_cache_test.c LIBRARIES sf_core)
sf_add_unit_test(walk_test SOURCES walk_test.c LIBRARIES sf_core)
