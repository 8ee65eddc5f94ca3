add_library(fickle_plugin MODULE plugin.cu)
set_target_properties(fickle_plugin PROPERTIES CUDA_RUNTIME_LIBRARY Shared PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(fickle_job job.c)
target_link_libraries(fickle_job PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(fickle_job PRIVATE PLUGIN="$<TARGET_FILE:fickle_plugin>")

add_library(job_rig STATIC rig.c)
target_link_libraries(job_rig PUBLIC test_support corpus_checked)
quench_sanitize(job_rig)
add_dependencies(job_rig quench fickle_job fickle_plugin stand-in-job)

quench_tests(jobs job_rig)
