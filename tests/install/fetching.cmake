# The CMakeLists.txt of a project that fetches Quench. It builds with gcc, for release, with flags
# that Quench could not bear, and has a target of the same name as one of Quench's.
cmake_minimum_required(VERSION 3.20)
project(Fetching LANGUAGES C CUDA)
enable_testing()
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror=pedantic>)

include(FetchContent)
FetchContent_Declare(quench GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(quench)

add_library(core STATIC core.c)
target_link_libraries(core Quench::headers)

quench_add_target(run_lengths ${quench_SOURCE_DIR}/examples/run_lengths.cu)
add_test(NAME version COMMAND Quench::quench --version)
