# The layer comes before the virtual GPU, as it does when it is preloaded.
foreach(subject calls device)
    quench_test(faults_${subject} test_${subject}.c fault_layer vgpu_as_13 vgpu_rig api_kernels
        vgpu_driver_checked)
    target_sources(faults_${subject} PRIVATE injecting.c)
endforeach()

# It has never heard of Quench, and is linked to NVIDIA's runtime.
add_executable(fault_client client.c)
target_link_libraries(fault_client PRIVATE api_kernels CUDA::cudart ${CMAKE_DL_LIBS})

quench_add_target(fragile fragile.c)
target_include_directories(fragile SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fragile PRIVATE api_kernels CUDA::cudart)
set_target_properties(fragile PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

quench_test(faults_targets test_targets.c target_fixtures)
quench_test(faults_commands test_commands.c target_fixtures)
target_compile_definitions(faults_commands PRIVATE TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
add_dependencies(faults_commands fault_client)
add_dependencies(faults_targets fault_client fragile)
