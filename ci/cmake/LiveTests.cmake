# Tests that start a real JVM, and the JDKs that they run on.

set(SUREFOOT_TEST_JDKS "" CACHE STRING
    "JDK homes for the live tests (default: those that `ci/jdks homes` finds)")
set(sf_test_jdks ${SUREFOOT_TEST_JDKS})
if(NOT sf_test_jdks)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/ci/jdks homes OUTPUT_VARIABLE sf_test_jdks
                  ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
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

set(SUREFOOT_ZERO_JDK "" CACHE PATH "Home of a JDK whose default VM is Zero, for its live tests")

# A script that stands for the command where that needs an emulator.
set(sf_command ${PROJECT_BINARY_DIR}/bin/surefoot)
if(CMAKE_CROSSCOMPILING)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT ${sf_command}-emulated
       CONTENT "#!/bin/sh\nexec '${emulator}' '${sf_command}' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  string(APPEND sf_command -emulated)
endif()

# sf_add_live_test(NAME COMMAND word... | SOURCES file... LIBRARIES target...
#                  [MIN_JDK release] [TIMEOUT seconds] [EMULATED] [ZERO] [OLDEST] [NEWEST]
#                  [THOROUGH_ON release... | aarch64])
#
# Adds the test NAME.jdkN, labelled "live", for each JDK. It is a command or a cmocka program, runs
# in an empty folder of its own, is skipped if it exits with 77, and finds in its environment:
#   JAVA_HOME, SUREFOOT_JDK   the JDK and its feature release
#   SUREFOOT                  the surefoot command
#   SUREFOOT_WORKLOADS        workloads.jar
# A cross build has only the tests marked EMULATED. One marked ZERO runs on the Zero VM alone.
# OLDEST, NEWEST or both keep a test to those of the JDKs. THOROUGH_ON names the releases, or the
# cross build, on which it is labelled "thorough" and so left out of the gate.
function(sf_add_live_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMULATED;ZERO;OLDEST;NEWEST" "MIN_JDK;TIMEOUT"
                        "COMMAND;SOURCES;LIBRARIES;THOROUGH_ON")
  if(arg_SOURCES)
    sf_add_test_program(${name} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
    set(arg_COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
  endif()
  if((CMAKE_CROSSCOMPILING AND NOT arg_EMULATED) OR (arg_ZERO AND NOT SUREFOOT_ZERO_JDK))
    return()
  elseif(arg_ZERO)
    set(sf_test_jdks ${SUREFOOT_ZERO_JDK})
    sf_jdk_release(${SUREFOOT_ZERO_JDK} sf_test_jdk_releases)
    set(sf_test_jdk_names zero${sf_test_jdk_releases})
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 100)
  endif()
  if(CMAKE_CROSSCOMPILING)
    math(EXPR arg_TIMEOUT "2 * ${arg_TIMEOUT}")
  endif()
  math(EXPR patience "${arg_TIMEOUT} - 15")
  set(releases ${sf_test_jdk_releases})
  if(releases AND (arg_OLDEST OR arg_NEWEST))
    list(SORT releases COMPARE NATURAL)
    set(ends)
    if(arg_OLDEST)
      list(APPEND ends 0)
    endif()
    if(arg_NEWEST)
      list(APPEND ends -1)
    endif()
    list(GET releases ${ends} releases)
  endif()
  foreach(home release jdk IN ZIP_LISTS sf_test_jdks sf_test_jdk_releases sf_test_jdk_names)
    if(NOT release IN_LIST releases OR (arg_MIN_JDK AND release LESS arg_MIN_JDK))
      continue()
    endif()
    add_test(NAME ${name}.${jdk}
             COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder
                     ${PROJECT_BINARY_DIR}/live/${name}.${jdk} ${arg_COMMAND})
    set(environment JAVA_HOME=${home} SUREFOOT_JDK=${release}
                    SUREFOOT=${sf_command} SUREFOOT_PATIENCE=${patience}
                    SUREFOOT_WORKLOADS=${SF_DATA_DIR}/workloads.jar)
    set(platform ${release})
    if(CMAKE_CROSSCOMPILING)
      set(platform ${CMAKE_SYSTEM_PROCESSOR})
    endif()
    set(labels live)
    if(platform IN_LIST arg_THOROUGH_ON)
      list(APPEND labels thorough)
    endif()
    set_tests_properties(${name}.${jdk} PROPERTIES
                         LABELS "${labels}" ENVIRONMENT "${environment}" TIMEOUT ${arg_TIMEOUT}
                         SKIP_RETURN_CODE 77)
  endforeach()
endfunction()
