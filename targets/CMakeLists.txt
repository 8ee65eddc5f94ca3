find_file(AFL_RUNTIME afl-compiler-rt.o PATHS /usr/local/lib /usr/lib PATH_SUFFIXES afl REQUIRED)
find_file(AFL_DRIVER libAFLDriver.a PATHS /usr/local/lib /usr/lib PATH_SUFFIXES afl REQUIRED)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/quench)

add_library(harness OBJECT count_map.c faults.c flight.c looks.c harness.c library.c results.c)
target_link_libraries(harness PUBLIC corpus ${CMAKE_DL_LIBS})
quench_strict(harness)
quench_sanitize(harness)

# The three programs that load a target. They hold the sanitizers' runtime for it, C++'s too.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/engines.list)
foreach(engine libfuzzer afl replay)
    set(program quench-${engine})
    add_executable(${program} ${engine}.c)
    target_link_libraries(${program} PRIVATE fault_layer vgpu harness)
    target_link_options(${program} PRIVATE LINKER:--no-as-needed LINKER:--dynamic-list=${exports})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder}
        BUILD_RPATH_USE_ORIGIN ON LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
    quench_strict(${program})
    quench_sanitize(${program})
endforeach()
target_sources(quench-libfuzzer PRIVATE understudy.c)
target_link_libraries(quench-libfuzzer PRIVATE payload)
target_link_options(quench-libfuzzer PRIVATE -fsanitize=fuzzer)
target_sources(quench-replay PRIVATE host_features.c)
target_sources(quench-afl PRIVATE afl_map.c)
target_link_libraries(quench-afl PRIVATE ${AFL_DRIVER} ${AFL_RUNTIME})

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/program.map)
add_library(quench-program MODULE program.c afl_map.c count_map.c faults.c flight.c looks.c
    last_words.c)
target_link_libraries(quench-program PRIVATE core ${AFL_RUNTIME} ${CMAKE_DL_LIBS})
target_link_options(quench-program PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(quench-program PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder}
    LINK_DEPENDS ${exports})
quench_strict(quench-program)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/job/exports.map)
add_library(quench-job MODULE job/crediting.c job/forking.c job/preload.c count_map.c faults.c
    flight.c looks.c last_words.c)
target_link_libraries(quench-job PRIVATE core ${CMAKE_DL_LIBS})
target_link_options(quench-job PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(quench-job PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder}
    LINK_DEPENDS ${exports})
quench_strict(quench-job)

add_executable(stand-in-job stand_in_job.c defect_list.c)
target_link_libraries(stand-in-job PRIVATE kernels_plain CUDA::cudart Threads::Threads)
set_target_properties(stand-in-job PROPERTIES LINKER_LANGUAGE CXX)
quench_strict(stand-in-job)

# All that it takes to run a target.
add_custom_target(engines)
add_dependencies(engines quench-libfuzzer quench-afl quench-replay quench-program quench-job
    payload_afl vgpu_libraries)

quench_add_target(doctor_probe probe.cu)
set_target_properties(doctor_probe PROPERTIES OUTPUT_NAME probe LIBRARY_OUTPUT_DIRECTORY ${folder})
quench_strict(doctor_probe)

# quench_own_target(NAME FOLDER SOURCE...): target_NAME, which makes NAME.so in FOLDER, and beside it
# the links NAME-libfuzzer, NAME-afl and NAME-replay, which run it without the command.
function(quench_own_target name folder)
    quench_add_target(target_${name} ${ARGN})
    set_target_properties(target_${name} PROPERTIES OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${folder})
    add_dependencies(target_${name} engines)
    foreach(engine libfuzzer afl replay)
        file(RELATIVE_PATH program ${folder} ${PROJECT_BINARY_DIR}/lib/quench/quench-${engine})
        add_custom_command(TARGET target_${name} POST_BUILD VERBATIM
            COMMAND ${CMAKE_COMMAND} -E create_symlink ${program} ${folder}/${name}-${engine})
    endforeach()
endfunction()

function(bundled_target name detectors)
    quench_own_target(${name} ${folder}/targets reconstruction.c reconstruction_results.c
        defect_list.c)
    target_compile_definitions(target_${name} PRIVATE "TARGET_DETECTORS=(${detectors})")
    target_link_libraries(target_${name} PRIVATE kernels)
    quench_strict(target_${name})

    # The second opinion. It launches no kernel, so it stands apart from the targets.
    quench_add_target(serial_${name}_target reconstruction.c reconstruction_results.c defect_list.c)
    set_target_properties(serial_${name}_target PROPERTIES OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${folder}/serial)
    target_compile_definitions(serial_${name}_target PRIVATE "TARGET_DETECTORS=(${detectors})")
    target_link_libraries(serial_${name}_target PRIVATE kernels_serial_checked)
    quench_strict(serial_${name}_target)
    add_dependencies(target_${name} serial_${name}_target)
endfunction()

bundled_target(pipeline QUENCH_PIXEL|QUENCH_HCAL|QUENCH_ECAL)
bundled_target(pixel QUENCH_PIXEL)
bundled_target(hcal QUENCH_HCAL)
bundled_target(ecal QUENCH_ECAL)

quench_own_target(dma ${folder}/targets dma.c defect_list.c)
target_link_libraries(target_dma PRIVATE kernels corpus_checked vgpu_driver)
set_target_properties(target_dma PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
quench_strict(target_dma)
