cmake_minimum_required(VERSION 3.25)

# libFuzzer and the sanitizers tie host code to clang, also where nvcc drives the compiler.
set(CMAKE_C_COMPILER clang CACHE STRING "C compiler")
set(CMAKE_CXX_COMPILER clang++ CACHE STRING "C++ compiler")
set(CMAKE_CUDA_HOST_COMPILER clang++ CACHE STRING "nvcc's host compiler")
set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "GPU architectures; one must keep its PTX")
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # Each program says which libcudart it links.

project(Quench VERSION 0.1.0 LANGUAGES C CXX CUDA)

include(cmake/Libraries.cmake)
include(cmake/Components.cmake)
include(cmake/QuenchConfig.cmake)

# For find_package(Quench) in another project, with Quench_DIR set to this build folder.
file(CONFIGURE OUTPUT QuenchConfig.cmake
    CONTENT "include([[${PROJECT_SOURCE_DIR}/cmake/QuenchConfig.cmake]])\n")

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

if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(examples)
    include(CTest)
    if(BUILD_TESTING)
        add_subdirectory(tests)
    endif()
endif()
