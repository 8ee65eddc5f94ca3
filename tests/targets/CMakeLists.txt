add_library(faulty OBJECT faulty/host.c faulty/device.cu)
target_link_libraries(faulty PUBLIC core_checked)
quench_sanitize(faulty)
quench_host_options(faulty -fsanitize-coverage=inline-8bit-counters -fsanitize-coverage=pc-table)
quench_target(faulty ${PROJECT_BINARY_DIR}/tests/targets faulty)

# For every test that runs a target: linking it also builds the command and the targets.
add_library(target_fixtures STATIC fixtures.c)
target_link_libraries(target_fixtures PUBLIC test_support corpus_checked)
quench_sanitize(target_fixtures)
add_dependencies(target_fixtures quench target_faulty target_pipeline target_pixel target_hcal
    target_ecal)

quench_tests(targets target_fixtures)
target_compile_definitions(targets_alone PRIVATE TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
