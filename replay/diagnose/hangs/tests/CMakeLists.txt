sf_add_unit_test(deadlocks_test SOURCES deadlocks_test.c LIBRARIES sf_diagnose_hangs)

# A stock JVM loads the library, and JNI fixes its functions' names and parameters.
add_library(call_back MODULE call_back.c)
set_target_properties(call_back PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(call_back PRIVATE -fno-sanitize=all -Wno-missing-prototypes
                       -Wno-unused-parameter)
target_link_options(call_back PRIVATE -fno-sanitize=all)
target_link_libraries(call_back PRIVATE sf_jni)

set(jar ${PROJECT_BINARY_DIR}/tests/incidents.jar)
set(javac ${Java_JAVAC_EXECUTABLE} --release 8 -Xlint:all,-options -d classes)
set(with_names Incidents.java LockPrograms.java Stage.java Tiers.java)
list(TRANSFORM with_names PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${javac} -g:source,lines ${CMAKE_CURRENT_SOURCE_DIR}/Nameless.java
  COMMAND ${javac} -g -cp classes ${with_names}
  COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C classes .
  DEPENDS ${with_names} Nameless.java
  VERBATIM)
add_custom_target(incidents_jar ALL DEPENDS ${jar})

sf_add_live_test(hangs COMMAND env INCIDENTS_JAR=${jar} PACK_CONTAINS=$<TARGET_FILE:pack_contains>
                 ${CMAKE_CURRENT_SOURCE_DIR}/incidents_test.sh)
