include(${PROJECT_SOURCE_DIR}/cmake/RuntimeNames.cmake)

set(prelude abi.h integers.h floats.h runtime.h)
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

# The stand-in has the name and the symbol version of the runtime that it replaces. The tests use
# vgpu_checked, which is the same under ASan and UBSan, in a folder of its own.
set(major ${CUDAToolkit_VERSION_MAJOR})
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
quench_runtime_names(${CMAKE_CURRENT_BINARY_DIR} libcudart.so.${major})
file(GLOB sources CONFIGURE_DEPENDS device/*.c checks/*.c api/*.c)
foreach(suffix "" _checked)
    add_library(vgpu${suffix} SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/refusals.c)
    set_target_properties(vgpu${suffix} PROPERTIES
        OUTPUT_NAME cudart SUFFIX .so.${major} LINK_DEPENDS ${exports}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quench${suffix})
    target_include_directories(vgpu${suffix} SYSTEM PRIVATE
        ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(vgpu${suffix} PRIVATE translator${suffix} Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(vgpu${suffix} PRIVATE
        LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
    quench_strict(vgpu${suffix})
endforeach()
quench_sanitize(vgpu_checked)
