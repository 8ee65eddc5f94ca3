# What `cmake --install` copies. The tree has the layout of the build folder, and each part finds
# the others from its own place, so it can be moved. For that, lib is never lib64.
#
# The component `runtime` is all that it takes to run; `development` is for building a target; and
# `documentation` has the manual and the completions.
include(CMakePackageConfigHelpers)

option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Remember where libraries outside the system's are" ON)

# quench_install(FOLDER TARGET...): programs and libraries. They have the same search path in the
# build folder, where CMake would otherwise pad it with an entry that means the working folder.
function(quench_install folder)
    install(TARGETS ${ARGN} DESTINATION ${folder} COMPONENT runtime)
    set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
        INSTALL_RPATH_USE_LINK_PATH ${CMAKE_INSTALL_RPATH_USE_LINK_PATH})
endfunction()

# quench_install_links(FOLDER NAME...): links that the build has made in that folder.
function(quench_install_links folder)
    list(TRANSFORM ARGN PREPEND ${PROJECT_BINARY_DIR}/${folder}/ OUTPUT_VARIABLE links)
    install(FILES ${links} DESTINATION ${folder} COMPONENT runtime)
endfunction()

function(install_programs)
    quench_install(bin quench)
    quench_install(libexec quench-frd)
    # Quench says which runtime the job gets.
    install(TARGETS stand-in-job DESTINATION bin COMPONENT runtime)
    set_target_properties(stand-in-job PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)

    set(other_runtime vgpu_12)
    if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
        set(other_runtime vgpu_13)
    endif()
    set(with_neighbours vgpu ${other_runtime} vgpu_driver vgpu_nvml quench-libfuzzer quench-afl
        quench-replay)
    quench_install(lib/quench ${with_neighbours} fault_layer payload_afl quench-program quench-job)
    set_property(TARGET ${with_neighbours} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    quench_install_links(lib/quench libcuda.so libnvidia-ml.so)
endfunction()

function(install_bundled_targets)
    foreach(name pipeline pixel hcal ecal dma)
        quench_install(lib/quench/targets target_${name})
        set_target_properties(target_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
        quench_install_links(lib/quench/targets ${name}-libfuzzer ${name}-afl ${name}-replay)
        if(TARGET serial_${name}_target)
            quench_install(lib/quench/serial serial_${name}_target)
        endif()
    endforeach()
    quench_install(lib/quench doctor_probe)
    set_target_properties(doctor_probe PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
    set_property(TARGET target_dma APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)

    # See core/source_files.h.
    set(sources lib/quench/sources)
    install(DIRECTORY include kernels DESTINATION ${sources} COMPONENT runtime
        PATTERN CMakeLists.txt EXCLUDE)
    file(GLOB glue CONFIGURE_DEPENDS
        targets/reconstruction* targets/defect_list.* targets/dma.c targets/stand_in_job.c
        targets/probe.cu)
    install(FILES ${glue} DESTINATION ${sources}/targets COMPONENT runtime)
endfunction()

function(install_development_files)
    # The outside surface only grows, so any later version will do.
    write_basic_package_version_file(QuenchConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
    install(FILES cmake/QuenchConfig.cmake cmake/QuenchTargets.cmake
        ${PROJECT_BINARY_DIR}/QuenchConfigVersion.cmake
        DESTINATION lib/cmake/Quench COMPONENT development)
    configure_file(cmake/quench.pc.in quench.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/quench.pc DESTINATION lib/pkgconfig COMPONENT development)
    install(DIRECTORY include/quench DESTINATION include COMPONENT development)

    # For find_package(Quench) with Quench_DIR set to this build folder.
    file(CONFIGURE OUTPUT QuenchConfig.cmake CONTENT
        "include([[${PROJECT_SOURCE_DIR}/cmake/QuenchTargets.cmake]])
quench_import([[${PROJECT_BINARY_DIR}/bin/quench]] [[${PROJECT_SOURCE_DIR}/include]])\n")
endfunction()

# What the command prints for these arguments, as this file of the installation.
function(install_printed file)
    set(output ${PROJECT_BINARY_DIR}/${file})
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_custom_command(TARGET installable POST_BUILD BYPRODUCTS ${output} VERBATIM
        COMMAND quench ${ARGN} > ${output})
    install(FILES ${output} DESTINATION ${folder} COMPONENT documentation)
endfunction()

function(install_documentation)
    install_printed(share/man/man1/quench.1 manual)
    install_printed(share/bash-completion/completions/quench completion bash)
    install_printed(share/zsh/site-functions/_quench completion zsh)
    install(FILES LICENSE DESTINATION share/doc/quench COMPONENT runtime)
    install(FILES README.md DESTINATION share/doc/quench COMPONENT documentation)
    install(DIRECTORY docs examples DESTINATION share/doc/quench COMPONENT documentation)
endfunction()

# All that `cmake --install` needs, without the tests.
add_custom_target(installable ALL)
add_dependencies(installable quench stand-in-job target_pipeline target_pixel target_hcal target_ecal
    target_dma)

install_programs()
install_bundled_targets()
install_development_files()
install_documentation()
