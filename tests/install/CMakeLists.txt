add_library(outsider STATIC outsider.c)
target_link_libraries(outsider PUBLIC test_support)
target_compile_definitions(outsider PUBLIC NVCC="${CMAKE_CUDA_COMPILER}" CMAKE="${CMAKE_COMMAND}"
    CPACK="${CMAKE_CPACK_COMMAND}" VERSION="${PROJECT_VERSION}"
    MAKE_ERROR_STREAM="$<TARGET_FILE:make_error_stream>")
quench_sanitize(outsider)
add_dependencies(outsider installable make_error_stream)

quench_test(install_installed test_installed.c outsider)
quench_test(install_packages test_packages.c outsider)
# Each installation rewrites a list in the build folder.
set_tests_properties(install_installed install_packages PROPERTIES RESOURCE_LOCK installing)

# These compile all kernels, and Quench itself, once more: ./dev test-install.
quench_test(install_sources test_sources.c outsider GROUP rebuilding)
quench_test(install_fetched test_fetched.c outsider GROUP rebuilding)
