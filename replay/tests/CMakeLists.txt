foreach(name file_finder format merge text)
  sf_add_unit_test(replay_${name}_test SOURCES ${name}_test.c LIBRARIES sf_replay)
endforeach()

add_test(NAME replay_command_test
         COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${CMAKE_CURRENT_BINARY_DIR}/command
                 ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:surefoot>)
set_tests_properties(replay_command_test PROPERTIES LABELS unit)

set(stopped_jar ${PROJECT_BINARY_DIR}/tests/stopped.jar)
add_custom_command(
  OUTPUT ${stopped_jar}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g -Xlint:all,-options -d classes
          ${CMAKE_CURRENT_SOURCE_DIR}/Stopped.java
  COMMAND ${Java_JAR_EXECUTABLE} cf ${stopped_jar} -C classes .
  DEPENDS Stopped.java
  VERBATIM)
add_custom_target(stopped_jar ALL DEPENDS ${stopped_jar})
sf_add_test_program(pack_contains SOURCES pack_contains.c LIBRARIES sf_corpus)

set(with_tools env STOPPED_JAR=${stopped_jar} PACK_CONTAINS=$<TARGET_FILE:pack_contains>)
foreach(name core_files crash process stopped)
  sf_add_live_test(replay_${name} COMMAND ${with_tools} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh)
endforeach()
sf_add_live_test(replay_virtual_threads MIN_JDK 21
                 COMMAND ${with_tools} ${CMAKE_CURRENT_SOURCE_DIR}/virtual_threads_test.sh)
if(CMAKE_CROSSCOMPILING)
  sf_add_live_test(replay_qemu_core EMULATED COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/qemu_core_test.sh)
endif()
