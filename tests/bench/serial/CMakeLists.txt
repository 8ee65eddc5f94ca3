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
add_compile_options($<$<BOOL:${QUENCH_HAS_X86_64_V3}>:-march=x86-64-v3>)
workload(workload_serial ${sources} ${PROJECT_SOURCE_DIR}/kernels/serial/backend.c)
