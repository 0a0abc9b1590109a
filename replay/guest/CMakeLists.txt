add_executable(surefoot-host host/faults.c host/layout.c host/main.c host/vm_variables.c)
set_target_properties(surefoot-host PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec ENABLE_EXPORTS ON)
sf_build_for_host(surefoot-host)

add_library(sf_guest STATIC
  address_space.c
  eh_frame.c
  guest.c
  libraries.c
  method_ids.c
  process.c
  reading_guest.c
  stage.c
  stubs.c)
target_link_libraries(sf_guest PUBLIC sf_corpus sf_session
                      PRIVATE PkgConfig::replay_libraries ${CMAKE_DL_LIBS})

add_subdirectory(tests)
