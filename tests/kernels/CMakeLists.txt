# Every test here runs on the serial build and on the virtual GPU.
quench_tests(serial kernels_serial_checked payload_checked)

# The large events of the physics tests would take minutes with the checks' own code under ASan, so
# only the test of the whole pipeline has that. It expects its warnings; the others must give none.
quench_tests(vgpu kernels payload_checked)
get_property(tests DIRECTORY PROPERTY TESTS)
list(FILTER tests INCLUDE REGEX "^vgpu_")
list(REMOVE_ITEM tests vgpu_pipeline)
foreach(test IN LISTS tests)
    target_link_libraries(${test} PRIVATE vgpu)
endforeach()
set_tests_properties(${tests} PROPERTIES FAIL_REGULAR_EXPRESSION "quench: warning")
target_link_libraries(vgpu_pipeline PRIVATE vgpu_checked)

# The two builds side by side in one process.
add_library(serial_module MODULE $<TARGET_OBJECTS:kernels_serial>)
target_link_libraries(serial_module PRIVATE detector)
target_link_options(serial_module PRIVATE LINKER:-Bsymbolic LINKER:--no-undefined)
set_target_properties(serial_module PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
quench_test(agreement agreement.c kernels vgpu_checked corpus_checked ${CMAKE_DL_LIBS})
target_compile_definitions(agreement PRIVATE SERIAL_MODULE="$<TARGET_FILE:serial_module>")
add_dependencies(agreement serial_module)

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
