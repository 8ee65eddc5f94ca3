quench_component(detector SOURCES detector/*.c LIBRARIES m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cu)
list(FILTER sources EXCLUDE REGEX "/kernels/(detector|serial)/")

# The pipeline as a GPU runs it. Its host code carries the sanitizers and coverage counters.
add_library(kernels STATIC ${sources})
target_include_directories(kernels SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(kernels PUBLIC detector_checked)
quench_strict(kernels)
quench_sanitize(kernels)
quench_host_options(kernels -fsanitize-coverage=inline-8bit-counters -fsanitize-coverage=pc-table)

# The same as a user would build it, for the stand-in job.
add_library(kernels_plain STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(kernels_plain SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(kernels_plain PUBLIC detector)
quench_strict(kernels_plain)

add_subdirectory(serial)
