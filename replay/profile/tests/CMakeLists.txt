# Events.java needs jdk.jfr, which --release 8 hides although JDK 8 has it.
set(jar ${PROJECT_BINARY_DIR}/tests/profile-tests.jar)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${Java_JAVAC_EXECUTABLE} -source 8 -target 8 -g -Xlint:all,-options -d classes
          ${CMAKE_CURRENT_SOURCE_DIR}/Busy.java ${CMAKE_CURRENT_SOURCE_DIR}/Events.java
          ${CMAKE_CURRENT_SOURCE_DIR}/Copying.java ${CMAKE_CURRENT_SOURCE_DIR}/Brief.java
          ${CMAKE_CURRENT_SOURCE_DIR}/Types.java
  COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C classes .
  DEPENDS Brief.java Busy.java Copying.java Events.java Types.java
  VERBATIM)
add_custom_target(profile_tests_jar ALL DEPENDS ${jar})
sf_add_test_program(known_profile SOURCES known_profile.c LIBRARIES sf_profile)
sf_add_unit_test(profile_known_names_test SOURCES known_names_test.c LIBRARIES sf_profile)
sf_add_unit_test(profile_distinct_test SOURCES distinct_test.c LIBRARIES sf_profile)
sf_add_unit_test(profile_jfr_keys_test SOURCES jfr_keys_test.c LIBRARIES sf_profile)

set(run env PROFILE_TESTS_JAR=${jar} ${CMAKE_CURRENT_SOURCE_DIR})
sf_add_live_test(profile_launch THOROUGH_ON 8 17 21 EMULATED COMMAND ${run}/launch_test.sh)
sf_add_live_test(profile_commands THOROUGH_ON 8 OLDEST NEWEST COMMAND ${run}/commands_test.sh)
sf_add_live_test(profile_option THOROUGH_ON 8 OLDEST NEWEST COMMAND ${run}/option_test.sh)
sf_add_live_test(profile_container THOROUGH_ON 8 11 17 21 COMMAND ${run}/container_test.sh)
sf_add_live_test(profile_neighbours THOROUGH_ON aarch64 EMULATED OLDEST NEWEST
                 COMMAND ${run}/neighbours_test.sh)
sf_add_live_test(profile_weights NEWEST COMMAND ${run}/weights_test.sh)
sf_add_live_test(profile_endings OLDEST NEWEST COMMAND ${run}/endings_test.sh)
sf_add_live_test(profile_attach THOROUGH_ON 11 21 aarch64 EMULATED COMMAND ${run}/attach_test.sh)
sf_add_live_test(profile_refusal THOROUGH_ON 11 17 21 COMMAND ${run}/refusal_test.sh)
sf_add_live_test(profile_chains COMMAND ${run}/chains_test.sh)
sf_add_live_test(profile_jfr THOROUGH_ON 11 17 21
                 COMMAND ${run}/formats_test.sh jfr $<TARGET_FILE:known_profile>)
if(CMAKE_CROSSCOMPILING)
  return()
endif()
foreach(name collapsed page)
  add_test(NAME profile_${name}
           COMMAND ${PROJECT_SOURCE_DIR}/ci/cmake/in-empty-folder ${CMAKE_CURRENT_BINARY_DIR}/${name}
                   ${run}/formats_test.sh ${name} $<TARGET_FILE:known_profile>)
endforeach()
set_tests_properties(profile_collapsed PROPERTIES LABELS unit)
set_tests_properties(profile_page PROPERTIES LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 180)
