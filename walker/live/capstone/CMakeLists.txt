# sf_own_capstone: a private copy of Capstone that decodes only this processor's instructions.
# Each branch makes the objects, and on x86-64 table.bin, with what tables.c is to fill in.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(processor AArch64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(processor X86)
endif()

if(SUREFOOT_SOURCES)
  set(changed ${sf_capstone_source}/cs.c)
  if(processor STREQUAL X86)
    set(x86 ${sf_capstone_source}/arch/X86)
    file(READ ${x86}/X86Mapping.c text)
    string(REGEX REPLACE "static const insn_map insns\\[\\] = ([^;]*;)"
           "static const insn_map whole[] = \\1 insn_map insns[ARR_SIZE(whole)];" text "${text}")
    file(GENERATE OUTPUT X86Mapping.c CONTENT "#define insns sf_capstone_table\n${text}")
    list(APPEND changed ${CMAKE_CURRENT_BINARY_DIR}/X86Mapping.c)
    add_custom_command(OUTPUT table.bin DEPENDS print-table
                       COMMAND ${here}/print-table ${sf_capstone_source} > table.bin VERBATIM)
  endif()
  sf_add_capstone_objects(sf_own_capstone_objects ${processor} ${changed})
  set(objects $<TARGET_OBJECTS:sf_own_capstone_objects> $<TARGET_OBJECTS:sf_capstone_common>
              $<TARGET_OBJECTS:sf_capstone_${processor}>)
else()
  find_library(CAPSTONE_ARCHIVE libcapstone.a HINTS ${capstone_LIBRARY_DIRS} REQUIRED)
  add_custom_command(OUTPUT capstone.o table.bin DEPENDS trim-archive ${CAPSTONE_ARCHIVE}
                     COMMAND ${here}/trim-archive ${CAPSTONE_ARCHIVE} ${processor} ${CMAKE_C_COMPILER}
                     COMMENT "Trimming Capstone to ${processor}" VERBATIM)
  set(objects ${CMAKE_CURRENT_BINARY_DIR}/capstone.o)
endif()

add_library(sf_own_capstone STATIC tables.c ${objects})
target_include_directories(sf_own_capstone SYSTEM PRIVATE
                           $<TARGET_PROPERTY:PkgConfig::capstone,INTERFACE_INCLUDE_DIRECTORIES>)
if(processor STREQUAL X86)
  set(packed ${CMAKE_CURRENT_BINARY_DIR}/packed.c)
  add_custom_command(OUTPUT ${packed} DEPENDS pack-table ${CMAKE_CURRENT_BINARY_DIR}/table.bin
                     COMMAND ${here}/pack-table table.bin ${packed} VERBATIM)
  target_sources(sf_own_capstone PRIVATE ${packed})
endif()

# It comes first in a link, and so takes the place of the whole Capstone, which the core links.
set(archive $<TARGET_FILE:sf_own_capstone>)
if(APPLE)
  target_link_options(sf_own_capstone INTERFACE LINKER:-force_load,${archive})
else()
  target_link_options(sf_own_capstone INTERFACE
                      "SHELL:-Wl,--whole-archive \"${archive}\" -Wl,--no-whole-archive,--as-needed")
endif()
