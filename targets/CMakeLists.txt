find_file(AFL_RUNTIME afl-compiler-rt.o PATHS /usr/local/lib /usr/lib PATH_SUFFIXES afl REQUIRED)
find_file(AFL_DRIVER libAFLDriver.a PATHS /usr/local/lib /usr/lib PATH_SUFFIXES afl REQUIRED)

# The engines look for their entry points in objects, not in archives.
foreach(part harness libfuzzer afl replay)
    add_library(targets_${part} OBJECT ${part}.c)
    target_link_libraries(targets_${part} PUBLIC corpus_checked ${CMAKE_DL_LIBS})
    quench_strict(targets_${part})
    quench_sanitize(targets_${part})
endforeach()

# quench_target(NAME FOLDER OBJECT_LIBRARY): the programs NAME-libfuzzer, NAME-afl and NAME-replay
# in FOLDER, and target_NAME for all three. The library implements targets/target.h.
function(quench_target name folder library)
    add_custom_target(target_${name})
    foreach(engine libfuzzer afl replay)
        set(program ${name}-${engine})
        add_executable(${program})
        target_link_libraries(${program} PRIVATE vgpu ${library} targets_harness targets_${engine})
        set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder}
            BUILD_RPATH_USE_ORIGIN ON)
        add_dependencies(target_${name} ${program})
    endforeach()
    target_link_libraries(${name}-libfuzzer PRIVATE payload_libfuzzer)
    target_link_options(${name}-libfuzzer PRIVATE $<HOST_LINK:-fsanitize=fuzzer>)
    target_link_libraries(${name}-afl PRIVATE ${AFL_DRIVER} ${AFL_RUNTIME})
    # The stand-in looks AFL++'s map and hooks up by name.
    set_target_properties(${name}-afl PROPERTIES ENABLE_EXPORTS ON)
    add_dependencies(${name}-afl payload_afl)
endfunction()

function(bundled_target name detectors)
    add_library(reconstruction_${name} OBJECT reconstruction.c)
    target_compile_definitions(reconstruction_${name} PRIVATE TARGET_DETECTORS=${detectors})
    target_link_libraries(reconstruction_${name} PUBLIC kernels core_checked)
    quench_strict(reconstruction_${name})
    quench_sanitize(reconstruction_${name})
    quench_target(${name} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/quench/targets reconstruction_${name})
endfunction()

bundled_target(pipeline FOR_ALL)
bundled_target(pixel FOR_PIXEL)
bundled_target(hcal FOR_HCAL)
bundled_target(ecal FOR_ECAL)
