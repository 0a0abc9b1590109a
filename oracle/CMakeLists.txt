pkg_check_modules(libunwind REQUIRED IMPORTED_TARGET libunwind)

add_library(sf_judge STATIC
  judge/answers.c
  judge/judge.c
  judge/names.c
  judge/scorecard.c)
target_include_directories(sf_judge PUBLIC . include)
target_link_libraries(sf_judge PUBLIC sf_corpus)

add_library(sf_session STATIC
  session/attach_socket.c
  session/attachable.c
  session/jstack.c
  session/launch.c
  session/mail.c
  session/session.c
  session/subprocess.c)
target_link_libraries(sf_session PUBLIC sf_judge PRIVATE sf_image)

add_library(surefoot-probe MODULE
  probe/agct.c
  probe/agent.c
  probe/calls.c
  probe/codelets.c
  probe/java_truth.c
  probe/machine_${CMAKE_SYSTEM_PROCESSOR}.c
  probe/methods.c
  probe/native_truth.c
  probe/recorder_link.c
  probe/sampling.c
  probe/stopped.c
  probe/threads.c)
set_target_properties(surefoot-probe PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(surefoot-probe PRIVATE sf_judge sf_sampler sf_jni PkgConfig::libunwind
                      ${CMAKE_DL_LIBS})
# Symbols are bound at once, so that no signal handler runs the dynamic loader.
target_link_options(surefoot-probe PRIVATE LINKER:-z,now LINKER:-z,defs LINKER:--exclude-libs,ALL)

add_subdirectory(examples)
add_subdirectory(step)
add_subdirectory(tests)
add_subdirectory(workloads)
