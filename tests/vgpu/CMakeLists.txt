# The .cu files hold kernels alone; the tests launch them from C.
add_library(vgpu_rig STATIC rig.c)
target_include_directories(vgpu_rig SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(vgpu_rig PUBLIC test_support vgpu_checked)
quench_sanitize(vgpu_rig)

# device_test(NAME SUBJECT FLAG...): test_SUBJECT.c with SUBJECT.cu, built with these nvcc flags.
function(device_test name subject)
    quench_test(${name} test_${subject}.c vgpu_rig)
    target_sources(${name} PRIVATE ${subject}.cu)
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${ARGN}>")
endfunction()

# The tests of the runtime's calls share their kernels, and are written for CUDA 13.
add_library(api_kernels OBJECT api.cu)
add_library(vgpu_as_13 INTERFACE)
if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
    target_link_options(vgpu_as_13 INTERFACE $<TARGET_FILE:vgpu_13_checked>) # before the other
    target_compile_options(vgpu_as_13 INTERFACE --include=vgpu/cuda12/declare_13.h)
endif()
foreach(subject api api_codes api_devices api_graphs api_host_threads api_memory)
    quench_test(device_${subject} test_${subject}.c vgpu_as_13 vgpu_rig api_kernels)
    set_property(TEST device_${subject} APPEND PROPERTY ENVIRONMENT QUENCH_DEVICES=2)
endforeach()

device_test(device_barriers barriers)
device_test(device_barriers_debug barriers -G -Wno-deprecated-gpu-targets)
device_test(device_births births)
device_test(device_births_debug births -G -Wno-deprecated-gpu-targets)
quench_test(device_streams test_streams.c vgpu_as_13 vgpu_rig)
target_sources(device_streams PRIVATE streams.cu)
target_compile_options(device_streams PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-optimize-sibling-calls>)
set_property(TEST device_streams APPEND PROPERTY ENVIRONMENT QUENCH_DEVICES=2)

device_test(device_faults faults)
device_test(device_livelock livelock)
device_test(device_fusing fusing)
device_test(device_fusing_off fusing --fmad=false)
device_test(device_instructions instructions)
device_test(device_races races)
device_test(device_schedules schedules)
device_test(device_ways ways)
device_test(device_threads threads)
device_test(device_threads_debug threads -G -Wno-deprecated-gpu-targets)
device_test(device_toolkit toolkit -Xcompiler=-O0)
device_test(device_toolkit_debug toolkit -Xcompiler=-O0 -G -Wno-deprecated-gpu-targets)
set_target_properties(device_toolkit device_faults device_races PROPERTIES CUDA_ARCHITECTURES 90-virtual)
device_test(device_unset unset)
device_test(device_unset_debug unset -G -Wno-deprecated-gpu-targets)
set_target_properties(device_unset device_unset_debug PROPERTIES CUDA_ARCHITECTURES 90-virtual)
target_compile_definitions(device_toolkit_debug PRIVATE DEBUG_BUILD)
target_compile_definitions(device_fusing_off PRIVATE FUSING_IS_OFF)

# Not every toolkit has NVTX's memory annotations.
add_library(piece_kernels OBJECT pieces.cu)
quench_test(device_pieces test_pieces.c vgpu_rig piece_kernels)
find_path(NVTX_HEADERS nvtx3/nvToolsExtMemCudaRt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NVTX_HEADERS)
    quench_test(device_nvtx test_nvtx.c vgpu_rig piece_kernels ${CMAKE_DL_LIBS})
    target_include_directories(device_nvtx SYSTEM PRIVATE ${NVTX_HEADERS})
else()
    message(STATUS "The toolkit lacks NVTX's memory annotations, so device_nvtx is left out")
endif()

# ptxas vouches that each form in the table is real PTX.
set_target_properties(device_instructions PROPERTIES CUDA_ARCHITECTURES 90)

# The same again, with translated code that traps on undefined behaviour; and with preemption.
add_test(NAME device_instructions_defined COMMAND device_instructions)
add_test(NAME device_threads_preempted COMMAND device_threads)
set(cache QUENCH_CACHE=${PROJECT_BINARY_DIR}/cache)
set_tests_properties(device_instructions_defined PROPERTIES
    ENVIRONMENT "${cache};QUENCH_CLANG=${CMAKE_CURRENT_SOURCE_DIR}/trapping-clang.sh")
set_tests_properties(device_threads_preempted PROPERTIES ENVIRONMENT "${cache};QUENCH_SCHEDULE=1")

add_custom_command(OUTPUT threads.fatbin DEPENDS threads.cu VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CUDA_HOST_COMPILER} -arch=compute_75 -lineinfo
        -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/threads.cu -o threads.fatbin)
quench_test(device_reading test_reading.c translator_checked)
target_sources(device_reading PRIVATE threads.fatbin)
quench_test(device_handwritten test_handwritten.c vgpu_rig vgpu_driver_checked)

# The fuzzer has its own copy of the translator, with coverage; the library adds only the prelude.
file(GLOB translator CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/vgpu/ptx/*.c ${PROJECT_SOURCE_DIR}/vgpu/codegen/*.c)
list(FILTER translator EXCLUDE REGEX "/cache\\.c$")
add_executable(fuzz_reading fuzz_reading.c ${translator})
target_compile_options(fuzz_reading PRIVATE -O0 -fsanitize=fuzzer-no-link)
target_link_libraries(fuzz_reading PRIVATE translator_checked -fsanitize=fuzzer)
quench_sanitize(fuzz_reading)
add_dependencies(device_reading fuzz_reading)
quench_test(device_knowledge test_knowledge.c)
target_sources(device_knowledge PRIVATE ${PROJECT_SOURCE_DIR}/vgpu/checks/knowledge.c)
quench_test(device_linking test_linking.c translator_checked)

add_subdirectory(programs)

# Programs that have never heard of Quench, linked to NVIDIA's runtime.
foreach(runtime Shared Static)
    add_executable(plain_${runtime} plain.cu)
    set_target_properties(plain_${runtime} PROPERTIES CUDA_RUNTIME_LIBRARY ${runtime})
endforeach()
quench_test(device_run test_run.c)
add_dependencies(device_run quench plain_Shared plain_Static)

# A byte-oriented target for each engine, whose only feedback comes from the device.
add_library(maze OBJECT maze.cu maze.c)
target_include_directories(maze SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(maze PUBLIC corpus)
add_executable(maze_libfuzzer)
add_executable(maze_afl)
target_link_libraries(maze_libfuzzer PRIVATE maze vgpu -fsanitize=fuzzer)
target_link_libraries(maze_afl PRIVATE maze vgpu ${AFL_DRIVER} ${AFL_RUNTIME} ${CMAKE_DL_LIBS})
quench_test(device_feedback test_feedback.c corpus_checked)
add_dependencies(device_feedback maze_libfuzzer maze_afl payload_afl)
