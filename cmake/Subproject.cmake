# Quench inside another project, by FetchContent or add_subdirectory. It is built in a tree of its
# own, so that no compiler, flag, cache entry or name of a target passes either way: Quench needs
# clang and its assertions, and the project may want neither.
include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/QuenchTargets.cmake)

option(QUENCH_BUNDLED_TARGETS "Also build the reconstruction pipeline that comes with Quench" OFF)
set(QUENCH_CMAKE_ARGS "" CACHE STRING "More arguments for configuring Quench, as a list")

set(arguments -DBUILD_TESTING=OFF -DQUENCH_WERROR=OFF)
foreach(variable CMAKE_CUDA_COMPILER CMAKE_C_COMPILER_LAUNCHER CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH)
    if(${variable})
        string(REPLACE ";" "|" value "${${variable}}")
        list(APPEND arguments "-D${variable}=${value}")
    endif()
endforeach()

set(goal quench)
if(QUENCH_BUNDLED_TARGETS)
    set(goal installable)
endif()
if(CMAKE_GENERATOR MATCHES Ninja)
    set(generator Ninja) # with one configuration
    set(build ${CMAKE_MAKE_PROGRAM})
else()
    set(generator ${CMAKE_GENERATOR})
    set(build "$(MAKE)") # which shares the project's jobs
endif()

set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
ExternalProject_Add(quench_build SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR} BINARY_DIR ${tree}
    CMAKE_GENERATOR ${generator} LIST_SEPARATOR | CMAKE_ARGS ${arguments} ${QUENCH_CMAKE_ARGS}
    BUILD_COMMAND ${build} ${goal} BUILD_ALWAYS ON BUILD_BYPRODUCTS ${tree}/bin/quench
    USES_TERMINAL_BUILD ON INSTALL_COMMAND "")
file(CREATE_LINK tree/bin ${CMAKE_CURRENT_BINARY_DIR}/bin SYMBOLIC)

quench_import(${tree}/bin/quench ${CMAKE_CURRENT_SOURCE_DIR}/include)
add_dependencies(Quench::quench quench_build)
