# Capstone and cmocka from their sources, for a target that has no packages of them. The targets have
# the names that pkg-config's would.

set(sf_capstone_source ${SUREFOOT_SOURCES}/capstone)

function(sf_set_up_foreign_code target)
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "-w;-ffile-prefix-map=${SUREFOOT_SOURCES}/="
                        C_EXTENSIONS ON C_VISIBILITY_PRESET hidden)
endfunction()

# sf_add_capstone_objects(NAME PROCESSORS FILE...), where the processors are X86 and AArch64.
function(sf_add_capstone_objects name processors)
  add_library(${name} OBJECT ${ARGN})
  sf_set_up_foreign_code(${name})
  target_include_directories(${name} PRIVATE ${sf_capstone_source}/include ${sf_capstone_source}/arch/X86)
  string(REPLACE AArch64 ARM64 processors "${processors}")
  list(TRANSFORM processors PREPEND CAPSTONE_HAS_)
  target_compile_definitions(${name} PRIVATE ${processors} CAPSTONE_STATIC CAPSTONE_USE_SYS_DYN_MEM
                             CAPSTONE_X86_ATT_DISABLE)
endfunction()

# The agent has versions of its own of these two files, and shares the objects of the rest.
set(sf_capstone_changed ${sf_capstone_source}/cs.c ${sf_capstone_source}/arch/X86/X86Mapping.c)
foreach(part common X86 AArch64)
  if(part STREQUAL common)
    file(GLOB files ${sf_capstone_source}/*.c)
  else()
    file(GLOB files ${sf_capstone_source}/arch/${part}/*.c)
  endif()
  list(REMOVE_ITEM files ${sf_capstone_changed})
  sf_add_capstone_objects(sf_capstone_${part} "X86;AArch64" ${files})
endforeach()
sf_add_capstone_objects(sf_capstone_rest "X86;AArch64" ${sf_capstone_changed})

add_library(surefoot-capstone STATIC $<TARGET_OBJECTS:sf_capstone_rest> $<TARGET_OBJECTS:sf_capstone_common>
            $<TARGET_OBJECTS:sf_capstone_X86> $<TARGET_OBJECTS:sf_capstone_AArch64>)
target_include_directories(surefoot-capstone SYSTEM INTERFACE ${sf_capstone_source}/include/capstone)
add_library(PkgConfig::capstone ALIAS surefoot-capstone)

add_library(sf_cmocka STATIC EXCLUDE_FROM_ALL ${SUREFOOT_SOURCES}/cmocka/src/cmocka.c)
sf_set_up_foreign_code(sf_cmocka)
target_include_directories(sf_cmocka SYSTEM PUBLIC ${SUREFOOT_SOURCES}/cmocka/include)
target_compile_definitions(sf_cmocka PRIVATE HAVE_INTTYPES_H HAVE_SIGNAL_H HAVE_STRINGS_H HAVE_SIGLONGJMP
                           HAVE_STRSIGNAL HAVE_GCC_THREAD_LOCAL_STORAGE)
# Where the C library does not say, cmocka.h takes AArch64 for a 32-bit processor.
if(SUREFOOT_TARGET MATCHES musl)
  target_compile_definitions(sf_cmocka PUBLIC __WORDSIZE=64)
endif()
add_library(PkgConfig::cmocka ALIAS sf_cmocka)
