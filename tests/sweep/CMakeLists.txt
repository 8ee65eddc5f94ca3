add_executable(sweep_client client.c)
target_link_libraries(sweep_client PRIVATE api_kernels CUDA::cudart)

quench_add_target(careless careless.c)
target_include_directories(careless SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(careless PRIVATE CUDA::cudart)
set_target_properties(careless PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

quench_test(sweep_expectation test_expectation.c triage_checked)
quench_test(sweep_command test_command.c target_fixtures)
add_dependencies(sweep_command sweep_client careless)
