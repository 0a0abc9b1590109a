# What gets installed for embedders: the library, the agent, and the examples. Command.cmake adds the rest.

include(CMakePackageConfigHelpers)

set(parts sf_base sf_unwind sf_hotspot sf_analysis sf_site sf_walk sf_fast sf_image)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/walker/include/*.h)

# The shared library exports what the public headers declare.
set(exports)
foreach(header IN LISTS headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} declarations REGEX "^[a-z].*[ *]sf_[a-z0-9_]+\\(")
  string(REGEX MATCHALL "sf_[a-z0-9_]+\\(" names "${declarations}")
  list(APPEND exports ${names})
endforeach()
string(REPLACE "(" "" exports "${exports}")
set(export_list ${CMAKE_CURRENT_BINARY_DIR}/exports.txt)
# Capstone keeps pointers to its allocator, so the library stays loaded. Mach-O has no flag for that,
# and there the library has a Capstone of its own.
if(APPLE)
  list(JOIN exports "\n_" exports)
  file(CONFIGURE OUTPUT ${export_list} CONTENT "_@exports@\n" @ONLY)
  set(link_options LINKER:-exported_symbols_list,${export_list})
else()
  file(CONFIGURE OUTPUT ${export_list}
       CONTENT "SUREFOOT_@PROJECT_VERSION_MAJOR@ { global: @exports@; local: *; };\n" @ONLY)
  set(link_options LINKER:--version-script=${export_list} LINKER:-z,nodelete)
endif()

list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(sf_static STATIC ${objects})
add_library(sf_shared SHARED ${objects})
set_target_properties(sf_static sf_shared PROPERTIES OUTPUT_NAME surefoot LINKER_LANGUAGE C)
set_target_properties(sf_shared PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      EXPORT_NAME surefoot LINK_DEPENDS ${export_list})
target_link_libraries(sf_shared PRIVATE ${parts})
target_link_options(sf_shared PRIVATE ${link_options})
set_target_properties(surefoot-agent PROPERTIES EXPORT_NAME agent)
# zig's run-time code comes with debug information, which names the folder that zig is in.
if(SUREFOOT_TARGET MATCHES ^linux)
  set_property(TARGET sf_shared surefoot-agent APPEND PROPERTY LINK_OPTIONS -s)
endif()

set(static_needs -lcapstone)
if(SUREFOOT_SOURCES)
  set(static_needs -lsurefoot-capstone)
  install(TARGETS surefoot-capstone DESTINATION lib)
endif()
configure_file(surefoot.pc.in surefoot.pc @ONLY)
configure_file(surefoot-agent.pc.in surefoot-agent.pc @ONLY)
write_basic_package_version_file(SurefootConfigVersion.cmake COMPATIBILITY SameMinorVersion)

add_custom_target(installed_files)
add_dependencies(installed_files sf_static sf_shared surefoot-agent)
install(TARGETS sf_static DESTINATION lib)
install(TARGETS sf_shared surefoot-agent EXPORT Surefoot DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT Surefoot FILE SurefootConfig.cmake NAMESPACE Surefoot:: DESTINATION lib/cmake/Surefoot)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/SurefootConfigVersion.cmake DESTINATION lib/cmake/Surefoot)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/surefoot.pc ${CMAKE_CURRENT_BINARY_DIR}/surefoot-agent.pc
        DESTINATION lib/pkgconfig)
install(FILES ${headers} DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs examples DESTINATION share/doc/surefoot)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION share/doc/surefoot)
include(Notices.cmake)

# Built here too, so that the compilers' warnings and clang-tidy see them.
add_library(exit_stack MODULE examples/exit_stack.c)
target_link_libraries(exit_stack PRIVATE sf_shared)
add_library(tiny_profiler MODULE examples/tiny_profiler.c)
target_link_libraries(tiny_profiler PRIVATE surefoot-agent sf_jni)
foreach(example exit_stack tiny_profiler)
  target_include_directories(${example} PRIVATE ${PROJECT_SOURCE_DIR}/walker/include)
  set_target_properties(${example} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

if(SUREFOOT_AGENT_ONLY)
  sf_ship_tests(exit_stack tiny_profiler)
  install(PROGRAMS run-tests RENAME run DESTINATION tests COMPONENT tests EXCLUDE_FROM_ALL)
else()
  include(Command.cmake)
endif()
