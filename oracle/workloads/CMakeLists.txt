# workloads.jar, its table and its JNI library, side by side in share/surefoot.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} surefoot/*.java)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
configure_file(workloads.tsv ${SF_DATA_DIR}/workloads.tsv COPYONLY)
configure_file(hosted.tsv ${SF_DATA_DIR}/hosted.tsv COPYONLY)
configure_file(crash.flags ${SF_DATA_DIR}/crash.flags COPYONLY)

# The jar holds its sources too: the javac workload compiles them on a JDK that has no src.zip.
add_custom_command(
  OUTPUT ${SF_DATA_DIR}/workloads.jar
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g -Xlint:all,-options
          $<$<BOOL:${SUREFOOT_WERROR}>:-Werror> -d ${classes} ${sources}
  COMMAND ${Java_JAR_EXECUTABLE} cfm ${SF_DATA_DIR}/workloads.jar manifest.txt workloads.tsv
          hosted.tsv ${sources} -C ${classes} .
  DEPENDS ${sources} manifest.txt workloads.tsv hosted.tsv
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building workloads.jar"
  COMMAND_EXPAND_LISTS VERBATIM)

# A stock JVM loads the library, and JNI fixes its functions' names and parameters.
add_compile_options(-fno-sanitize=all -Wno-missing-prototypes -Wno-unused-parameter)
add_link_options(-fno-sanitize=all)
link_libraries(sf_jni)

add_library(sf_workloads_jni MODULE native/crash.c native/debugger.c native/jni.c native/mixed.c
            native/panama.c native/redefinition.c native/signals.c native/staged.c
            native/threads.c)
set_target_properties(sf_workloads_jni PROPERTIES
                      OUTPUT_NAME workloads LIBRARY_OUTPUT_DIRECTORY ${SF_DATA_DIR})

function(add_code_without_unwind_tables method frame_option)
  add_library(sf_workloads_${method} OBJECT native/no_unwind_tables.c)
  target_compile_definitions(sf_workloads_${method} PRIVATE
                             ENTRY=Java_surefoot_NoUnwindTables_${method})
  target_compile_options(sf_workloads_${method} PRIVATE
                         -O2 -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables ${frame_option})
  target_link_libraries(sf_workloads_jni PRIVATE sf_workloads_${method})
endfunction()
add_code_without_unwind_tables(withFramePointer -fno-omit-frame-pointer)
add_code_without_unwind_tables(withoutFramePointer -fomit-frame-pointer)

add_executable(surefoot-primordial native/primordial.c)
target_link_libraries(surefoot-primordial PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(surefoot-primordial PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

add_custom_target(workloads ALL DEPENDS ${SF_DATA_DIR}/workloads.jar)
add_dependencies(workloads sf_workloads_jni surefoot-primordial)

sf_add_live_test(workloads THOROUGH_ON 11 17 21
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/workloads_test.sh)
