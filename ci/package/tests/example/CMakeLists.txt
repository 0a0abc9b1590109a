cmake_minimum_required(VERSION 3.16)
project(exit_stack C)

find_package(Surefoot REQUIRED)
add_library(exit_stack MODULE exit_stack.c)
target_link_libraries(exit_stack PRIVATE Surefoot::surefoot)
target_compile_definitions(exit_stack PRIVATE _GNU_SOURCE)
