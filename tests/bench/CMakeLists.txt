# The programs that ratios.sh compares. Only `workloads` builds them.
add_custom_target(workloads)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.c
    ${PROJECT_SOURCE_DIR}/kernels/*.cu)
list(FILTER sources EXCLUDE REGEX "/kernels/(detector/|serial/|runtime/dma)")
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/shapes.cu ${CMAKE_CURRENT_SOURCE_DIR}/workload.c)

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtimes
    OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB libfuzzer ${runtimes}/libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
    ${runtimes}/libclang_rt.fuzzer_no_main.a)

# workload(NAME SOURCE...): NAME, and NAME_fuzzed with ASan and libFuzzer's instrumentation and hooks.
function(workload name)
    foreach(program ${name} ${name}_fuzzed)
        add_executable(${program} EXCLUDE_FROM_ALL ${ARGN})
        target_link_libraries(${program} PRIVATE corpus)
        set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX ENABLE_EXPORTS ON)
        add_dependencies(workloads ${program})
    endforeach()
    quench_host_options(${name}_fuzzed -fsanitize=address -fsanitize=fuzzer-no-link)
    target_link_options(${name}_fuzzed PRIVATE $<HOST_LINK:-fsanitize=address>)
    target_link_libraries(${name}_fuzzed PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${libfuzzer}>)
endfunction()

workload(workload_device ${sources})
foreach(program workload_device workload_device_fuzzed)
    target_include_directories(${program} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${program} PRIVATE vgpu)
endforeach()

add_subdirectory(serial)
