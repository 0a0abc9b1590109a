add_test_jar(incident Incident.java)

add_library(incident MODULE incident.c)
target_link_libraries(incident PRIVATE sf_jni ${CMAKE_DL_LIBS})
target_compile_options(incident PRIVATE -O2 -g -fno-sanitize=all -fno-stack-protector)
target_link_options(incident PRIVATE -fno-sanitize=all LINKER:--build-id)
set_target_properties(incident PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(with_incident ${with_tools} INCIDENT_JAR=${incident_jar} INCIDENT_LIBRARY=$<TARGET_FILE:incident>)
set(command ${with_incident} ${CMAKE_CURRENT_SOURCE_DIR}/incidents_test.sh)
sf_add_live_test(replay_incidents COMMAND ${command})
sf_add_live_test(replay_all_incidents COMMAND ${command} all EMULATED TIMEOUT 300
                 THOROUGH_ON ${sf_test_jdk_releases} aarch64)
sf_add_live_test(replay_fleet NEWEST TIMEOUT 900 THOROUGH_ON ${sf_test_jdk_releases}
                 COMMAND ${with_incident} ${CMAKE_CURRENT_SOURCE_DIR}/fleet_test.sh ${sf_test_jdks})
