include(${PROJECT_SOURCE_DIR}/cmake/ErrorTexts.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/RuntimeNames.cmake)

set(prelude abi.h integers.h floats.h small_floats.h runtime.h turn.h unset.h births.h)
list(TRANSFORM prelude PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/codegen/prelude/)
file(GLOB translator_sources CONFIGURE_DEPENDS ptx/* codegen/*.[ch] ../core/signature.c)
list(APPEND translator_sources ${prelude})
add_custom_command(OUTPUT prelude.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=prelude.c "-DPRELUDE=${prelude}"
        "-DSOURCES=${translator_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPrelude.cmake
    DEPENDS ${translator_sources} ${PROJECT_SOURCE_DIR}/cmake/EmbedPrelude.cmake
    VERBATIM)

quench_component(translator SOURCES ptx/*.c codegen/*.c ${CMAKE_CURRENT_BINARY_DIR}/prelude.c
    USES core LIBRARIES PkgConfig::lz4 PkgConfig::zstd)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
quench_exported_names(${generated})
quench_error_texts(${generated})

# stand_in(TARGET SONAME FOLDER SOURCE...): a library with the name, and the symbol version if there
# is one, of NVIDIA's. The link without a number is for the linker and for dlopen.
function(stand_in target soname folder)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${soname} SUFFIX ""
        LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_RPATH_USE_ORIGIN ON)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
    if(soname MATCHES "^libcudart")
        target_link_options(${target} PRIVATE LINKER:--version-script=${generated}/${soname}.map)
        set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${generated}/${soname}.map)
    else()
        cmake_path(GET soname STEM LAST_ONLY link)
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND ${CMAKE_COMMAND} -E create_symlink ${soname} ${folder}/${link})
    endif()
endfunction()

# The virtual GPU lives in libcudart.so.13, whichever toolkit builds it. The other libraries load
# that one and only forward to it, so a process has one device however it comes by them.
#
# Link `vgpu`, which is the runtime of the toolkit's own version, and vgpu_driver or vgpu_nvml.
# vgpu_libraries builds them all. With _checked, each is under ASan and UBSan, in another folder.
file(GLOB sources CONFIGURE_DEPENDS device/*.c checks/*.c api/*.c cuda12/*.c driver/*.c nvml/*.c)
set(name_12 vgpu_12)
set(name_13 vgpu_13)
set(name_${CUDAToolkit_VERSION_MAJOR} vgpu)
foreach(suffix "" _checked)
    set(folder ${PROJECT_BINARY_DIR}/lib/quench${suffix})
    set(device ${name_13}${suffix})
    stand_in(${device} libcudart.so.13 ${folder} ${sources} ${generated}/refusals.c)
    target_include_directories(${device} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${generated})
    target_link_libraries(${device} PRIVATE
        ${generated}/entries.ld translator${suffix} Threads::Threads PkgConfig::elf
        ${CMAKE_DL_LIBS})
    quench_strict(${device})

    stand_in(${name_12}${suffix} libcudart.so.12 ${folder} ${generated}/libcudart.so.12.c)
    stand_in(vgpu_driver${suffix} libcuda.so.1 ${folder} ${generated}/libcuda.so.1.c)
    stand_in(vgpu_nvml${suffix} libnvidia-ml.so.1 ${folder} ${generated}/libnvidia-ml.so.1.c)
    add_custom_target(vgpu_libraries${suffix})
    foreach(forwarder ${name_12} vgpu_driver vgpu_nvml)
        target_link_libraries(${forwarder}${suffix} PUBLIC ${device})
        add_dependencies(vgpu_libraries${suffix} ${forwarder}${suffix})
    endforeach()
endforeach()
quench_sanitize(${name_13}_checked)

if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
    set_source_files_properties(${sources} PROPERTIES
        COMPILE_OPTIONS --include=vgpu/cuda12/declare_13.h)
endif()
