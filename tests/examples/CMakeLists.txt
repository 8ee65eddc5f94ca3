quench_tests(examples target_fixtures)
add_dependencies(examples_documented run_lengths)
target_compile_definitions(examples_documented PRIVATE NVCC="${CMAKE_CUDA_COMPILER}"
    CMAKE="${CMAKE_COMMAND}")
