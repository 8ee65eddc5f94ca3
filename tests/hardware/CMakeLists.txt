# The hardware check of docs/gpu.md.
add_executable(quench-instructions answer.c)
target_include_directories(quench-instructions SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(quench-instructions PRIVATE core vgpu_driver)
set_target_properties(quench-instructions PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quench)

add_executable(quench-hardware-check check.c instructions.c reconstruction.c ../targets/triggers.c)
target_compile_definitions(quench-hardware-check PRIVATE QUENCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(quench-hardware-check PRIVATE triage)
set_target_properties(quench-hardware-check PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(quench-hardware-check quench-instructions target_pipeline target_pixel target_hcal
    target_ecal target_dma)

install(TARGETS quench-hardware-check DESTINATION bin COMPONENT bundle EXCLUDE_FROM_ALL)
install(TARGETS quench-instructions DESTINATION lib/quench COMPONENT bundle EXCLUDE_FROM_ALL)
file(REAL_PATH ${CUDA_cudart_LIBRARY} runtime)
install(FILES ${runtime} DESTINATION lib/quench/nvidia RENAME libcudart.so.${CUDAToolkit_VERSION_MAJOR}
    COMPONENT bundle EXCLUDE_FROM_ALL)

# The file of a check on a real GPU becomes a test when it is put here.
file(GLOB vectors CONFIGURE_DEPENDS *.json)
foreach(file IN LISTS vectors)
    cmake_path(GET file STEM name)
    add_test(NAME hardware_${name} COMMAND quench-hardware-check --recorded ${file})
    set_tests_properties(hardware_${name} PROPERTIES
        ENVIRONMENT "QUENCH_CACHE=${PROJECT_BINARY_DIR}/cache")
endforeach()
