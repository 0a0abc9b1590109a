pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)

add_library(sf_image STATIC
  bare_code.c
  cfi.c
  debug_file.c
  demangle.c
  expression.c
  image.c
  compact_encoding.c
  macho_format.c
  macho.c
  macho_symbols.c
  macho_unwind.c
  mappings.c
  match.c
  module_list.c
  process.c
  process_target.c
  symbols.c
  tables.c
  unwind_builder.c)
target_link_libraries(sf_image PUBLIC sf_core PRIVATE PkgConfig::elfutils ${IBERTY_LIBRARY})

# Only for reading cores, logs and other processes.
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
add_library(sf_debug_info STATIC debug_info.c sources.c)
target_link_libraries(sf_debug_info PUBLIC sf_image PRIVATE PkgConfig::elfutils PkgConfig::lzma)

add_subdirectory(tests)
