foreach(name address_bits file_finder folded format merge text)
  sf_add_unit_test(replay_${name}_test SOURCES ${name}_test.c LIBRARIES sf_show)
endforeach()

add_test(NAME replay_command_test
         COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${CMAKE_CURRENT_BINARY_DIR}/command
                 ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh ${sf_command})
set_tests_properties(replay_command_test PROPERTIES LABELS unit)

# add_test_jar(NAME SOURCE): builds tests/NAME.jar, and sets NAME_jar to its path.
function(add_test_jar name source)
  set(jar ${PROJECT_BINARY_DIR}/tests/${name}.jar)
  add_custom_command(
    OUTPUT ${jar}
    COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g -Xlint:all,-options -d classes
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C classes .
    DEPENDS ${source}
    VERBATIM)
  add_custom_target(${name}_jar ALL DEPENDS ${jar})
  set(${name}_jar ${jar} PARENT_SCOPE)
endfunction()

add_test_jar(stopped Stopped.java)
sf_add_test_program(pack_contains SOURCES pack_contains.c LIBRARIES sf_corpus)

set(with_tools env STOPPED_JAR=${stopped_jar} PACK_CONTAINS=$<TARGET_FILE:pack_contains>)
function(add_replay_test name)
  sf_add_live_test(replay_${name} ${ARGN}
                   COMMAND ${with_tools} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh)
endfunction()
add_replay_test(core_files THOROUGH_ON 8 11 21)
add_replay_test(crash THOROUGH_ON 8 17 25)
add_replay_test(process THOROUGH_ON 8 17 25)
add_replay_test(stopped THOROUGH_ON 11 21)
add_replay_test(virtual_threads MIN_JDK 21)
add_subdirectory(incidents)

if(CMAKE_CROSSCOMPILING)
  sf_add_test_program(as_macho_core SOURCES as_macho_core.c macho_writer.c LIBRARIES sf_show)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  sf_add_live_test(replay_qemu_core EMULATED
                   COMMAND env "AS_MACHO_CORE=${emulator} $<TARGET_FILE:as_macho_core>"
                           ${CMAKE_CURRENT_SOURCE_DIR}/qemu_core_test.sh)
endif()

if(TARGET macho_fixtures)
  sf_add_unit_test(replay_macos_core_test SOURCES macos_core_test.c macho_writer.c
                   LIBRARIES sf_show)
  get_target_property(fixtures macho_fixtures BINARY_DIR)
  target_compile_definitions(replay_macos_core_test PRIVATE
                             FIXTURE="${fixtures}/arm64-framed/libjvm.dylib")
  add_dependencies(replay_macos_core_test macho_fixtures)
endif()
