# This folder also builds as a project of its own, where an installed quench is in PATH:
#   cmake -S examples -B out -DCMAKE_CUDA_HOST_COMPILER=clang++
cmake_minimum_required(VERSION 3.25)
if(NOT COMMAND quench_add_target)
    project(QuenchExamples LANGUAGES CUDA)
    find_package(Quench REQUIRED)
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

quench_add_target(run_lengths run_lengths.cu)
quench_add_target(link_occupancy link_occupancy.cu)

# A plain program needs nothing of Quench.
add_executable(histogram histogram.cu)
target_compile_options(histogram PRIVATE -lineinfo)
set_target_properties(histogram PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
