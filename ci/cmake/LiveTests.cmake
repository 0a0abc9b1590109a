# Tests that start a real JVM, and the JDKs that they run on.

set(SUREFOOT_TEST_JDKS "" CACHE STRING
    "JDK homes for the live tests (default: those that `ci/jdks homes` finds)")
set(sf_test_jdks ${SUREFOOT_TEST_JDKS})
if(NOT sf_test_jdks)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/ci/jdks homes OUTPUT_VARIABLE sf_test_jdks
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" sf_test_jdks "${sf_test_jdks}")
endif()

# The feature release of a JDK: 8 for 1.8.0_472, 21 for 21.0.10.
function(sf_jdk_release home result)
  execute_process(COMMAND ${home}/bin/java -version ERROR_VARIABLE banner)
  if(NOT banner MATCHES "version \"(1\\.)?([0-9]+)")
    message(FATAL_ERROR "${home} is not the home of a working JDK")
  endif()
  set(${result} ${CMAKE_MATCH_2} PARENT_SCOPE)
endfunction()

# Tests are named after the release; a second JDK of one release gets a "+".
set(sf_test_jdk_releases)
set(sf_test_jdk_names)
foreach(home IN LISTS sf_test_jdks)
  sf_jdk_release(${home} release)
  set(name jdk${release})
  while(name IN_LIST sf_test_jdk_names)
    string(APPEND name +)
  endwhile()
  list(APPEND sf_test_jdk_releases ${release})
  list(APPEND sf_test_jdk_names ${name})
endforeach()
message(STATUS "Live tests run on: ${sf_test_jdk_names}")

# sf_add_live_test(NAME COMMAND word... | SOURCES file... LIBRARIES target...
#                  [MIN_JDK release] [TIMEOUT seconds])
#
# Adds the test NAME.jdkN, labelled "live", for each JDK. It is a command or a cmocka program, runs
# in an empty folder of its own, is skipped if it exits with 77, and finds in its environment:
#   JAVA_HOME, SUREFOOT_JDK   the JDK and its feature release
#   SUREFOOT                  the surefoot command
#   SUREFOOT_WORKLOADS        workloads.jar
function(sf_add_live_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MIN_JDK;TIMEOUT" "COMMAND;SOURCES;LIBRARIES")
  if(arg_SOURCES)
    sf_add_test_program(${name} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
    set(arg_COMMAND $<TARGET_FILE:${name}>)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 180)
  endif()
  foreach(home release jdk IN ZIP_LISTS sf_test_jdks sf_test_jdk_releases sf_test_jdk_names)
    if(arg_MIN_JDK AND release LESS arg_MIN_JDK)
      continue()
    endif()
    add_test(NAME ${name}.${jdk}
             COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder
                     ${PROJECT_BINARY_DIR}/live/${name}.${jdk} ${arg_COMMAND})
    set(environment JAVA_HOME=${home} SUREFOOT_JDK=${release}
                    SUREFOOT=${PROJECT_BINARY_DIR}/bin/surefoot
                    SUREFOOT_WORKLOADS=${SF_DATA_DIR}/workloads.jar)
    set_tests_properties(${name}.${jdk} PROPERTIES
                         LABELS live ENVIRONMENT "${environment}" TIMEOUT ${arg_TIMEOUT}
                         SKIP_RETURN_CODE 77)
  endforeach()
endfunction()
