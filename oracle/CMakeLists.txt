# Each folder may link only those before it.
add_subdirectory(judge)
add_subdirectory(protocol)
add_subdirectory(jvm)
add_subdirectory(link)
add_subdirectory(sample)
add_subdirectory(step)
add_subdirectory(probe)
add_subdirectory(session)

add_subdirectory(examples)
add_subdirectory(step/tests)
add_subdirectory(tests)
add_subdirectory(workloads)
