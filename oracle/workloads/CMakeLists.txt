# workloads.jar, its table and its JNI library, side by side in share/surefoot.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} surefoot/*.java)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
configure_file(workloads.tsv ${SF_DATA_DIR}/workloads.tsv COPYONLY)

# The jar holds its sources too: the javac workload compiles them on a JDK that has no src.zip.
add_custom_command(
  OUTPUT ${SF_DATA_DIR}/workloads.jar
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g -Xlint:all,-options
          $<$<BOOL:${SUREFOOT_WERROR}>:-Werror> -d ${classes} ${sources}
  COMMAND ${Java_JAR_EXECUTABLE} cfm ${SF_DATA_DIR}/workloads.jar manifest.txt workloads.tsv
          ${sources} -C ${classes} .
  DEPENDS ${sources} manifest.txt workloads.tsv
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building workloads.jar"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(sf_workloads_jni MODULE native/mixed.c)
target_link_libraries(sf_workloads_jni PRIVATE sf_jni)
set_target_properties(sf_workloads_jni PROPERTIES
                      OUTPUT_NAME workloads LIBRARY_OUTPUT_DIRECTORY ${SF_DATA_DIR})
# A stock JVM loads it, and JNI finds its functions by name.
target_compile_options(sf_workloads_jni PRIVATE -fno-sanitize=all -Wno-missing-prototypes)
target_link_options(sf_workloads_jni PRIVATE -fno-sanitize=all)

add_custom_target(workloads ALL DEPENDS ${SF_DATA_DIR}/workloads.jar)
add_dependencies(workloads sf_workloads_jni)
