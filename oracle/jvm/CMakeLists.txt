pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libunwind REQUIRED IMPORTED_TARGET GLOBAL libunwind)

add_library(sf_oracle_jvm STATIC
  agct.c
  call_table.c
  code_cache.c
  code_events.c
  codelets.c
  libraries.c
  listings.c
  loader_lock.c
  machine_${CMAKE_SYSTEM_PROCESSOR}.c
  method_ids.c
  methods.c
  native_truth.c
  own_jvm.c
  own_readings.c
  scopes.c
  suspension.c
  threads.c
  vmstructs.c)
set_target_properties(sf_oracle_jvm PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(sf_oracle_jvm PUBLIC sf_protocol sf_jni
                      PRIVATE sf_live PkgConfig::libelf PkgConfig::libunwind ${CMAKE_DL_LIBS})
