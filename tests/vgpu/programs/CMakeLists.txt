# Whole programs that have never heard of Quench, linked to NVIDIA's runtime, under `quench run`.

# A framework job. Its plugin is built with -dc, and twice, so that two modules have the same PTX.
add_library(job_objects OBJECT producer.cu calibration.cu)
set_target_properties(job_objects PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
foreach(plugin job_first job_second)
    add_library(${plugin} MODULE)
    target_link_libraries(${plugin} PRIVATE job_objects)
    set_target_properties(${plugin} PROPERTIES CUDA_SEPARABLE_COMPILATION ON
        CUDA_RUNTIME_LIBRARY Shared LINKER_LANGUAGE CUDA)
endforeach()
add_executable(job job.c)
target_link_libraries(job PRIVATE CUDA::cudart Threads::Threads ${CMAKE_DL_LIBS})
quench_test(device_job test_job.c)
add_dependencies(device_job quench job job_first job_second)

# One small program: as it should be built, with neither assertions nor lines, without PTX, and as a
# plugin with the static runtime.
foreach(program tiny tiny_bare tiny_sass)
    add_executable(${program} tiny.cu)
    set_target_properties(${program} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
    target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(tiny_bare PROPERTIES COMPILE_OPTIONS -DNDEBUG)
set_target_properties(tiny_sass PROPERTIES CUDA_ARCHITECTURES 75-real)
add_library(tiny_static MODULE tiny.cu)
set_target_properties(tiny_static PROPERTIES CUDA_RUNTIME_LIBRARY Static)

# Closed libraries are known by name, so an empty one will do.
file(CONFIGURE OUTPUT empty.c CONTENT "int empty;\n")
add_library(empty_cufft MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(empty_cufft PROPERTIES OUTPUT_NAME cufft
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

quench_test(device_cache test_cache.c)
quench_test(device_verdicts test_verdicts.c)
add_dependencies(device_cache quench tiny)
add_dependencies(device_verdicts quench tiny tiny_bare tiny_sass tiny_static empty_cufft)

# It has heard of Quench's header. A program at a fixed address is the hardest for that to serve.
add_executable(pooled pooled.cu)
set_target_properties(pooled PROPERTIES CUDA_RUNTIME_LIBRARY Shared POSITION_INDEPENDENT_CODE OFF)
quench_host_options(pooled -O0 -fno-pic)
target_link_options(pooled PRIVATE -no-pie)
quench_test(device_pooled test_pooled.c)
add_dependencies(device_pooled quench pooled)
