add_library(outsider STATIC outsider.c)
target_link_libraries(outsider PUBLIC test_support)
target_compile_definitions(outsider PUBLIC NVCC="${CMAKE_CUDA_COMPILER}" CMAKE="${CMAKE_COMMAND}"
    CPACK="${CMAKE_CPACK_COMMAND}" VERSION="${PROJECT_VERSION}"
    MAKE_ERROR_STREAM="$<TARGET_FILE:make_error_stream>")
quench_sanitize(outsider)
add_dependencies(outsider installable make_error_stream)

quench_test(install_installed test_installed.c outsider)

# These compile all kernels, and Quench itself, once more: ./dev test-packages.
quench_test(install_packages test_packages.c outsider GROUP packages)
quench_test(install_fetched test_fetched.c outsider GROUP packages)
