# Every test here runs on the serial build and on the virtual GPU.
quench_tests(serial kernels_serial_checked payload_checked)
quench_tests(vgpu kernels vgpu_checked payload_checked)

# The kernels become machine code for real chips: one PTX, assembled for each.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels
    ${PROJECT_SOURCE_DIR}/kernels/*.cu)
foreach(source IN LISTS sources)
    string(MAKE_C_IDENTIFIER "machine_code_${source}" name)
    add_test(NAME ${name} COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CUDA_HOST_COMPILER}
        -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -Werror=all-warnings
        -arch=compute_75 -code=sm_75,sm_80,sm_86,sm_89,sm_90
        -fatbin ${PROJECT_SOURCE_DIR}/kernels/${source} -o ${name}.fatbin)
endforeach()
