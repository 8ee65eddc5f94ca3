# The virtual GPU's other libraries: the driver, NVML and the runtime of the other version.
add_custom_command(OUTPUT module.fatbin DEPENDS module.cu VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CUDA_HOST_COMPILER} -arch=compute_75 -lineinfo
        -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/module.cu -o module.fatbin)
add_library(driver_rig STATIC rig.c module.fatbin)
target_link_libraries(driver_rig PUBLIC vgpu_rig vgpu_driver_checked ${CMAKE_DL_LIBS})
quench_sanitize(driver_rig)
quench_tests(driver driver_rig vgpu_nvml_checked)
set_property(TEST driver_contexts driver_libraries APPEND PROPERTY ENVIRONMENT QUENCH_DEVICES=2)

# Unlike a RUNPATH, an RPATH outranks LD_LIBRARY_PATH.
add_executable(probe probe.c)
target_include_directories(probe SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(probe PRIVATE ${CMAKE_DL_LIBS})
target_link_options(probe PRIVATE LINKER:--disable-new-dtags)
set_target_properties(probe PROPERTIES BUILD_RPATH $ORIGIN)
add_dependencies(driver_libraries probe quench vgpu_libraries_checked)
