cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    include(cmake/Subproject.cmake)
    return()
endif()

# libFuzzer and the sanitizers tie host code to clang, also where nvcc drives the compiler.
set(CMAKE_C_COMPILER clang CACHE STRING "C compiler")
set(CMAKE_CXX_COMPILER clang++ CACHE STRING "C++ compiler")
set(CMAKE_CUDA_HOST_COMPILER clang++ CACHE STRING "nvcc's host compiler")
set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "GPU architectures; one must keep its PTX")
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # Each program says which libcudart it links.

project(Quench VERSION 0.1.0 LANGUAGES C CXX CUDA
    DESCRIPTION "Fuzzing and fault injection for CUDA programs, with or without a GPU")

include(cmake/Libraries.cmake)
include(cmake/Components.cmake)
include(cmake/QuenchTargets.cmake)
quench_import(${PROJECT_BINARY_DIR}/bin/quench ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(core)
add_subdirectory(vgpu)
add_subdirectory(kernels)
add_subdirectory(corpus)
add_subdirectory(injectors/payload)
add_subdirectory(injectors/faults)
add_subdirectory(targets)
add_subdirectory(triage)
add_subdirectory(campaign)
add_subdirectory(bundle)
add_subdirectory(cli)

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
