set(here ${CMAKE_CURRENT_BINARY_DIR})
quench_add_target(ailing ailing.cu)
set_target_properties(ailing PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${here})

# Its RPATH leads to the virtual GPU, and would win over LD_LIBRARY_PATH.
add_executable(ailing_plain ailing.cu)
target_compile_definitions(ailing_plain PRIVATE PLAIN)
target_link_libraries(ailing_plain PRIVATE vgpu)
target_link_options(ailing_plain PRIVATE LINKER:--disable-new-dtags)

# mock(TARGET FILE): the mock of NVIDIA's libraries, under this name.
function(mock target file)
    add_library(${target} SHARED mock.c)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
        LIBRARY_OUTPUT_DIRECTORY ${here}/mock)
endfunction()
mock(mock_runtime libcudart.so.${CUDAToolkit_VERSION_MAJOR})
mock(mock_driver libcuda.so.1)
mock(mock_misnamed misnamed.so)
target_link_options(mock_runtime PRIVATE LINKER:--default-symver)

add_library(gpu_rig STATIC rig.c)
target_link_libraries(gpu_rig PUBLIC target_fixtures)
target_compile_definitions(gpu_rig PUBLIC TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}"
    TOOLKIT_PROGRAMS="${CUDAToolkit_BIN_DIR}")
quench_sanitize(gpu_rig)
add_dependencies(gpu_rig ailing ailing_plain mock_runtime mock_driver mock_misnamed)

quench_tests(gpu gpu_rig)
add_dependencies(gpu_hardware_check quench-hardware-check)
target_sources(gpu_symptoms PRIVATE ${PROJECT_SOURCE_DIR}/injectors/faults/watch/symptoms.c)
target_include_directories(gpu_symptoms SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
