quench_tests(triage triage_checked target_fixtures)

add_executable(root root.cu)
set_target_properties(root PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
add_dependencies(triage_nan_origin root)
