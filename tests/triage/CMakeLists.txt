quench_tests(triage triage_checked target_fixtures)

add_executable(root root.cu)
set_target_properties(root PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
add_dependencies(triage_nan_origin root)

# The reader again, with libFuzzer's counters.
file(GLOB reader CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/triage/logs/*.c
    ${PROJECT_SOURCE_DIR}/core/streams/*.c)
add_executable(fuzz_logs fuzz_logs.c ${reader})
target_compile_options(fuzz_logs PRIVATE -O0 -fsanitize=fuzzer-no-link)
target_link_libraries(fuzz_logs PRIVATE triage_checked -fsanitize=fuzzer)
quench_sanitize(fuzz_logs)
add_dependencies(triage_log_reader fuzz_logs)

quench_add_target(twofold twofold.cu)
quench_add_target(twofold_serial twofold_serial.c)
target_compile_options(twofold_serial PRIVATE -ffp-contract=off)
set_target_properties(twofold twofold_serial PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(triage_oracle twofold twofold_serial suspects_plain)
# It runs targets itself, so it must find lib/ as the command does.
set_target_properties(triage_oracle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

quench_add_target(lingering lingering.cu)
set_target_properties(lingering PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(triage_guilt lingering)

add_executable(make_error_stream make_error_stream.c)
target_link_libraries(make_error_stream PRIVATE corpus)
quench_strict(make_error_stream)
add_dependencies(make_error_stream quench target_hcal)
add_test(NAME triage_error_stream COMMAND bash ${PROJECT_SOURCE_DIR}/tests/bench/error-stream.sh)
set_tests_properties(triage_error_stream PROPERTIES TIMEOUT 900
    ENVIRONMENT "QUENCH_CACHE=${PROJECT_BINARY_DIR}/cache;FILES=24;EVENTS=4"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
