# The virtual GPU's other libraries: the driver, NVML and the runtime of the other version.
add_custom_command(OUTPUT module.fatbin DEPENDS module.cu VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CUDA_HOST_COMPILER} -arch=compute_75 -lineinfo
        -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/module.cu -o module.fatbin)
add_library(driver_rig STATIC rig.c module.fatbin)
target_link_libraries(driver_rig PUBLIC vgpu_rig vgpu_driver_checked ${CMAKE_DL_LIBS})
quench_sanitize(driver_rig)
quench_tests(driver driver_rig vgpu_nvml_checked)
