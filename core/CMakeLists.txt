find_path(QUENCH_CUDA_HEADERS driver_types.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
set(calls ${CMAKE_CURRENT_BINARY_DIR}/documented_calls.def)
set(script ${PROJECT_SOURCE_DIR}/cmake/DocumentedCalls.cmake)
add_custom_command(OUTPUT ${calls} DEPENDS ${script} ${QUENCH_CUDA_HEADERS}/cuda.h VERBATIM
    COMMAND ${CMAKE_COMMAND} -DHEADERS=${QUENCH_CUDA_HEADERS} -DOUTPUT=${calls} -P ${script})
set_source_files_properties(calls.c PROPERTIES OBJECT_DEPENDS ${calls}
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(source_files.c PROPERTIES
    COMPILE_DEFINITIONS CHECKOUT="${PROJECT_SOURCE_DIR}/")

# libstdc++ is here for its demangler alone.
quench_component(core SOURCES *.c LIBRARIES PkgConfig::jansson PkgConfig::xxhash stdc++ m
    ${CMAKE_DL_LIBS})

# Apart, so that what is loaded into a user's program does not bring four more libraries along.
quench_component(streams SOURCES streams/*.c USES core
    LIBRARIES PkgConfig::lz4 PkgConfig::lzma PkgConfig::zlib PkgConfig::zstd)
