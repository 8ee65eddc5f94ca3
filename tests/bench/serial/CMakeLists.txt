# The baselines, for the same processor as the virtual GPU compiles for. A file's language is a
# property of the folder that uses it, hence this folder.
include(CheckCSourceRuns)
check_c_source_runs([[int main(void) {
    return !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi2"));
}]] QUENCH_HAS_X86_64_V3)

list(FILTER sources EXCLUDE REGEX "/runtime/backend.c$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE C)
add_compile_definitions(SERIAL_BUILD)
add_compile_options($<$<AND:$<BOOL:${QUENCH_HAS_X86_64_V3}>,$<COMPILE_LANGUAGE:C>>:-march=x86-64-v3>)
workload(workload_serial ${sources} ${PROJECT_SOURCE_DIR}/kernels/serial/backend.c)

# What a user without Quench would fuzz: the serial build, with ASan and libFuzzer's instrumentation.
list(FILTER sources EXCLUDE REGEX "/tests/bench/")
add_library(serial_baseline MODULE EXCLUDE_FROM_ALL ${sources} idle_launch.cu
    ${PROJECT_SOURCE_DIR}/kernels/serial/backend.c ${PROJECT_SOURCE_DIR}/targets/reconstruction.c
    ${PROJECT_SOURCE_DIR}/targets/reconstruction_results.c ${PROJECT_SOURCE_DIR}/targets/defect_list.c)
set_target_properties(serial_baseline PROPERTIES PREFIX "" CUDA_RUNTIME_LIBRARY Shared
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_definitions(serial_baseline PRIVATE
    "TARGET_DETECTORS=(QUENCH_PIXEL|QUENCH_HCAL|QUENCH_ECAL)")
target_compile_options(serial_baseline PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-fsanitize=address;-fsanitize=fuzzer-no-link;-ffp-contract=off>")
target_link_libraries(serial_baseline PRIVATE detector)
target_link_options(serial_baseline PRIVATE LINKER:--wrap=pipeline_run)
add_dependencies(workloads serial_baseline)
