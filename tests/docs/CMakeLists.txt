add_executable(parse_only parse_only.c)
target_link_libraries(parse_only PRIVATE commands)
quench_strict(parse_only)

add_executable(docs_saxpy saxpy.cu)
set_target_properties(docs_saxpy PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

quench_tests(docs)
add_dependencies(docs_commands installable parse_only docs_saxpy make_error_stream twofold
    twofold_serial)
target_compile_definitions(docs_commands PRIVATE NVCC="${CMAKE_CUDA_COMPILER}")
set_tests_properties(docs_commands PROPERTIES RESOURCE_LOCK installing)
