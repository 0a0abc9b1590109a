pkg_check_modules(pack_libraries REQUIRED IMPORTED_TARGET GLOBAL json-c libzstd zlib)

add_library(sf_corpus STATIC
  capture/capture.c
  capture/code.c
  capture/continuation.c
  capture/jvm.c
  capture/keep.c
  capture/metadata.c
  capture/pages.c
  capture/scrub.c
  capture/thread.c
  pack/blocks.c
  pack/codec.c
  pack/description.c
  pack/encoder.c
  pack/id_set.c
  pack/modules.c
  pack/open.c
  pack/pieces.c
  pack/reader.c
  pack/select.c
  pack/writer.c
  ranges.c
  stub_names.c)
target_link_libraries(sf_corpus PUBLIC sf_core PRIVATE PkgConfig::pack_libraries)

sf_add_unit_test(pack_test SOURCES tests/pack_test.c LIBRARIES sf_corpus)
sf_add_unit_test(stub_names_test SOURCES tests/stub_names_test.c LIBRARIES sf_corpus)
sf_add_unit_test(scrub_test SOURCES tests/scrub_test.c LIBRARIES sf_corpus)
sf_add_unit_test(pack_damage_test SOURCES tests/damage_test.c
                 LIBRARIES sf_corpus PkgConfig::pack_libraries)
sf_add_unit_test(misleading_words_test SOURCES tests/misleading_words_test.c LIBRARIES sf_corpus)
target_compile_definitions(misleading_words_test PRIVATE PACKS="${CMAKE_CURRENT_SOURCE_DIR}/packs")
sf_add_unit_test(stubs_test SOURCES tests/stubs_test.c LIBRARIES sf_corpus)
target_compile_definitions(stubs_test PRIVATE PACKS="${CMAKE_CURRENT_SOURCE_DIR}/packs")

set(secrets_classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
add_custom_command(
  OUTPUT ${secrets_classes}/Secrets.class
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -Xlint:-options -d ${secrets_classes}
          ${CMAKE_CURRENT_SOURCE_DIR}/tests/Secrets.java
  DEPENDS tests/Secrets.java VERBATIM)
sf_add_live_test(secrets_test THOROUGH_ON 11 17 21
                 SOURCES tests/secrets_test.c tests/jvm.c ${secrets_classes}/Secrets.class
                 LIBRARIES sf_corpus sf_image)
target_compile_definitions(secrets_test PRIVATE SECRETS_CLASSES="${secrets_classes}")
sf_add_live_test(capture_test THOROUGH_ON 11 21 SOURCES tests/capture_test.c tests/jvm.c
                 LIBRARIES sf_corpus sf_image)
