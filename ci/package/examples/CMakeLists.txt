# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_SUREFOOT_IS && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(surefoot_examples C)

find_package(Surefoot REQUIRED)
# Only its headers are wanted. Set JAVA_HOME if it is not found.
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)

add_library(exit_stack MODULE exit_stack.c)
target_link_libraries(exit_stack PRIVATE Surefoot::surefoot)

add_library(tiny_profiler MODULE tiny_profiler.c)
target_link_libraries(tiny_profiler PRIVATE Surefoot::agent JNI::JNI)
