# What walking needs. It links only the C library, since the agent and libsurefoot have it.
add_library(sf_image STATIC
  bare_code.c
  debug_file.c
  dyld_list.c
  fde_index.c
  image.c
  library.c
  macho_format.c
  macho.c
  macho_symbols.c
  mappings.c
  match.c
  module_list.c
  pipe_copy.c
  sections.c
  symbols.c
  tables.c)
target_link_libraries(sf_image PUBLIC sf_core)
if(APPLE)
  target_sources(sf_image PRIVATE process_macos.c)
else()
  target_sources(sf_image PRIVATE process.c process_target.c)
endif()
if(SUREFOOT_AGENT_ONLY)
  return()
endif()

# The rest is only for showing stacks, and for reading cores, logs and other processes.
find_library(IBERTY_LIBRARY iberty REQUIRED)
add_library(sf_demangle STATIC demangle.c)
target_link_libraries(sf_demangle PRIVATE ${IBERTY_LIBRARY})

pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
add_library(sf_debug_info STATIC debug_info.c sources.c)
target_link_libraries(sf_debug_info PUBLIC sf_image PRIVATE PkgConfig::elfutils PkgConfig::lzma)

add_subdirectory(tests)
