add_subdirectory(core)
add_subdirectory(image)
add_subdirectory(live)
add_subdirectory(api)
