# The layer has a stub for each symbol of NVIDIA's libraries. Those of the runtime carry its
# version, so that a call goes on to the library that its caller was linked with.
set(generated ${CMAKE_CURRENT_BINARY_DIR})
quench_runtime_names()
quench_driver_names(${generated}/driver_revisions.def)
foreach(version 12 13)
    list(FILTER runtime_${version} INCLUDE REGEX "^(cuda|__cudaLaunchKernel)")
    quench_append_lines(symbols "RUNTIME(NAME, ${version})" ${runtime_${version}})
endforeach()
quench_append_lines(symbols "DRIVER(NAME)" ${driver})
file(CONFIGURE OUTPUT ${generated}/symbols.def @ONLY CONTENT "@symbols@")

# It is loaded into any program, so it has no sanitizer. It also reads past the arguments of a call.
file(GLOB sources CONFIGURE_DEPENDS *.c watch/*.c)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(fault_layer SHARED ${sources})
target_include_directories(fault_layer SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${generated})
target_link_libraries(fault_layer PRIVATE core Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(fault_layer PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined
    LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(fault_layer PROPERTIES OUTPUT_NAME quench-faults C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/quench LINK_DEPENDS ${exports})
set_source_files_properties(stubs.c PROPERTIES COMPILE_OPTIONS -g0)
quench_strict(fault_layer)
