# With LIB_FUZZING_ENGINE in the environment, as OSS-Fuzz and ci/fuzz set it, the targets link that
# engine, and CFLAGS instrument everything. Otherwise they link engine/driver.c and serve as tests.
set(SUREFOOT_FUZZING_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING "Linker arguments of an engine")
separate_arguments(engine UNIX_COMMAND "${SUREFOOT_FUZZING_ENGINE}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)

add_library(sf_damage STATIC walk/damage.c walk/exercise.c walk/files.c walk/recipe.c walk/subject.c)
target_link_libraries(sf_damage PUBLIC sf_judge)
target_compile_definitions(sf_damage PRIVATE SF_CORPUS_PACKS="${PROJECT_SOURCE_DIR}/corpus/packs")

add_library(sf_fuzz_show STATIC targets/show.c)
target_link_libraries(sf_fuzz_show PUBLIC sf_audit sf_show)
foreach(function madvise sf_file_candidate sf_image_find_debug_file)
  target_link_options(sf_fuzz_show INTERFACE LINKER:--wrap=${function})
endforeach()

add_custom_target(fuzzers)

# add_fuzzer(NAME RUNS count SOURCES file... LIBRARIES target...): the program fuzz_NAME. Its test
# replays findings/NAME and the seeds, then runs so many mutations.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS" "SOURCES;LIBRARIES")
  add_executable(fuzz_${name} ${arg_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LIBRARIES} ${engine})
  add_dependencies(fuzzers fuzz_${name})
  if(engine)
    return()
  endif()
  target_sources(fuzz_${name} PRIVATE engine/driver.c)
  file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -runs=${arg_RUNS} ${findings} ${seeds}/${name})
  set_tests_properties(fuzz_${name} PROPERTIES LABELS corpus FIXTURES_REQUIRED seeds)
endfunction()

add_fuzzer(walk RUNS 2000 SOURCES targets/walk.c walk/mutator.c LIBRARIES sf_damage)
add_fuzzer(code RUNS 10000 SOURCES targets/code.c LIBRARIES sf_core)
add_fuzzer(pack RUNS 300 SOURCES targets/pack.c LIBRARIES sf_fuzz_show PkgConfig::pack_libraries)
add_fuzzer(core RUNS 200 SOURCES targets/core.c LIBRARIES sf_damage sf_fuzz_show)
target_compile_definitions(fuzz_core PRIVATE SF_CORES="${CMAKE_CURRENT_SOURCE_DIR}/cores")
target_link_options(fuzz_core PRIVATE LINKER:--wrap=sf_page_cache_view)
add_fuzzer(hs_err RUNS 300 SOURCES targets/hs_err.c LIBRARIES sf_fuzz_show)
add_fuzzer(library RUNS 2000 SOURCES targets/library.c LIBRARIES sf_fuzz_show)
add_fuzzer(unwind RUNS 20000 SOURCES targets/unwind.c LIBRARIES sf_image)
add_fuzzer(names RUNS 10000 SOURCES targets/names.c LIBRARIES sf_image sf_demangle)
add_fuzzer(profile RUNS 1000 SOURCES targets/profile.c LIBRARIES sf_profile)
add_fuzzer(jstack RUNS 10000 SOURCES targets/jstack.c LIBRARIES sf_session)

if(engine)
  return()
endif()

add_library(afl_mutator MODULE engine/afl_mutator.c walk/mutator.c)
target_link_libraries(afl_mutator PRIVATE sf_damage)

add_executable(make_seeds tools/core_seed.c tools/core_writer.c tools/seeds.c)
target_link_libraries(make_seeds PRIVATE sf_damage PkgConfig::pack_libraries)
add_dependencies(make_seeds known_profile)
if(TARGET debug_fixtures)
  add_dependencies(make_seeds debug_fixtures)
endif()
if(TARGET macho_fixtures)
  add_dependencies(make_seeds replay_macos_core_test)
endif()

add_executable(shrink_core tools/core_writer.c tools/shrink_core.c tools/stand_in.c)
target_link_libraries(shrink_core PRIVATE sf_show)
foreach(function sf_page_cache_view sf_read_string sf_vm_table_find)
  target_link_options(shrink_core PRIVATE LINKER:--wrap=${function})
endforeach()

add_executable(recovery tools/recovery.c)
target_link_libraries(recovery PRIVATE sf_damage)
add_test(NAME recovery COMMAND recovery 5)
set_tests_properties(recovery PROPERTIES LABELS corpus)

add_test(NAME fuzz_seeds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/gather-seeds ${PROJECT_BINARY_DIR}
                                 ${CMAKE_CROSSCOMPILING_EMULATOR})
set_tests_properties(fuzz_seeds PROPERTIES LABELS corpus FIXTURES_SETUP seeds
                                           ENVIRONMENT STRIP=${CMAKE_STRIP})

add_executable(allocation_test tools/allocation_test.c)
target_link_libraries(allocation_test PRIVATE sf_fuzz_show)
foreach(function malloc calloc realloc reallocarray strdup strndup)
  target_link_options(allocation_test PRIVATE LINKER:--wrap=${function})
endforeach()
add_test(NAME allocation_test
         COMMAND allocation_test ${seeds}/one.pack ${seeds}/core/corpus-0 ${seeds}/hs_err/jdk8-jni)
set_tests_properties(allocation_test PROPERTIES LABELS corpus FIXTURES_REQUIRED seeds)

# The sanitizers and qemu reserve more address space than its `ulimit -v` leaves.
if(NOT SUREFOOT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME limits_test
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/limits-test $<TARGET_FILE:surefoot> ${seeds})
  set_tests_properties(limits_test PROPERTIES LABELS corpus FIXTURES_REQUIRED seeds)
endif()
