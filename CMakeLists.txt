cmake_minimum_required(VERSION 3.25)
set(versioned_header ${CMAKE_CURRENT_SOURCE_DIR}/walker/include/surefoot.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${versioned_header})
file(STRINGS ${versioned_header} version REGEX "^#define SUREFOOT_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(surefoot VERSION ${version} LANGUAGES C)
unset(version)

option(SUREFOOT_WERROR "Treat compiler warnings as errors" OFF)
option(SUREFOOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SUREFOOT_AGENT_ONLY "For ci/release: configure only the agent, the library and their tests" OFF)
set(SUREFOOT_SOURCES "" CACHE PATH "Build capstone and cmocka from these folders in it")
if(APPLE AND NOT (SUREFOOT_AGENT_ONLY AND SUREFOOT_SOURCES))
  message(FATAL_ERROR "For macOS there are only the agent and the library: see docs/macos.md")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installation, so the command finds its parts the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(SF_DATA_DIR ${PROJECT_BINARY_DIR}/share/surefoot)

# zig knows most of the linker's options only after -Wl, and CMake would give it -Xlinker.
if(SUREFOOT_TARGET)
  set(CMAKE_C_LINKER_WRAPPER_FLAG -Wl,)
  set(CMAKE_C_LINKER_WRAPPER_FLAG_SEP ,)
  set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,) # for macOS, CMake knows it only on a Mac
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions($<IF:$<PLATFORM_ID:Darwin>,_DARWIN_C_SOURCE,_GNU_SOURCE>)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wformat=2 -Wvla -Wundef
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(SUREFOOT_WERROR)
  add_compile_options(-Werror)
endif()
if(SUREFOOT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(SUREFOOT_SOURCES)
  include(ci/cmake/Sources.cmake)
endif()
if(NOT SUREFOOT_SOURCES OR NOT SUREFOOT_AGENT_ONLY)
  find_package(PkgConfig REQUIRED)
endif()
if(NOT SUREFOOT_SOURCES)
  pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()

# The JDK whose javac is on the PATH (or in JAVA_HOME) builds the workloads and lends its headers.
find_package(Java 9 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(SET jdk_include NORMALIZE ${javac}/../../include)
# Linux and macOS have the same jni_md.h.
string(TOLOWER ${CMAKE_HOST_SYSTEM_NAME} system)
add_library(sf_jni INTERFACE IMPORTED)
target_include_directories(sf_jni INTERFACE ${jdk_include} ${jdk_include}/${system})

enable_testing()

# sf_add_test_program(NAME SOURCES file... LIBRARIES target...): a cmocka program.
function(sf_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} PkgConfig::cmocka)
  if(SUREFOOT_AGENT_ONLY)
    target_compile_options(${name} PRIVATE -O0)
  endif()
endfunction()

# sf_ship_tests(TARGET...): puts them in a release's archive of tests.
function(sf_ship_tests)
  if(SUREFOOT_AGENT_ONLY)
    set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                          INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/../lib)
    add_dependencies(shipped_tests ${ARGN})
    install(TARGETS ${ARGN} DESTINATION tests COMPONENT tests EXCLUDE_FROM_ALL)
  endif()
endfunction()

# sf_add_unit_test(NAME SOURCES file... LIBRARIES target...): a cmocka program run by CTest.
function(sf_add_unit_test name)
  sf_add_test_program(${ARGV})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit)
  sf_ship_tests(${name})
endfunction()

if(SUREFOOT_AGENT_ONLY)
  add_custom_target(shipped_tests)
  function(sf_add_live_test)
  endfunction()
else()
  include(ci/cmake/LiveTests.cmake)
endif()

# Each part may link only those before it.
add_subdirectory(walker)
if(NOT SUREFOOT_AGENT_ONLY)
  add_subdirectory(corpus)
  add_subdirectory(oracle)
  add_subdirectory(replay)
  add_subdirectory(fuzz)
endif()
add_subdirectory(ci/package)
