# One program: as usual, with -G, without -lineinfo, and after an edit.
foreach(variant sample sample_debug sample_bare sample_rebuilt)
    add_executable(coverage_${variant} sample.cu)
    set_target_properties(coverage_${variant} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
    list(APPEND samples coverage_${variant})
endforeach()
target_compile_options(coverage_sample_debug PRIVATE -G -Wno-deprecated-gpu-targets)
set_target_properties(coverage_sample_bare PROPERTIES COMPILE_OPTIONS "")
target_compile_definitions(coverage_sample_rebuilt PRIVATE REBUILT)

quench_test(coverage_lines test_lines.c target_fixtures triage_checked)
add_dependencies(coverage_lines ${samples})
# It runs targets itself, so it must find lib/ as the command does.
set_target_properties(coverage_lines PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
