quench_own_target(faulty ${CMAKE_CURRENT_BINARY_DIR} faulty/host.c faulty/device.cu)

quench_add_target(mishaps mishaps.cu)
set_target_properties(mishaps PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(mishaps_plain mishaps.cu)
target_compile_definitions(mishaps_plain PRIVATE PLAIN)
target_compile_options(mishaps_plain PRIVATE -Xcompiler=-g0)
set_target_properties(mishaps_plain PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

quench_add_target(suspects suspects.cu)
set_target_properties(suspects PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(suspects_plain suspects.cu)
target_compile_definitions(suspects_plain PRIVATE PLAIN)
set_target_properties(suspects_plain PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

# For every test that runs a target: linking it also builds the command and the targets.
add_library(target_fixtures STATIC fixtures.c)
target_link_libraries(target_fixtures PUBLIC test_support corpus_checked)
quench_sanitize(target_fixtures)
add_dependencies(target_fixtures quench target_faulty target_pipeline target_pixel target_hcal
    target_ecal target_dma)

quench_tests(targets target_fixtures)
target_sources(targets_defects PRIVATE triggers.c)
target_compile_definitions(targets_alone PRIVATE TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
