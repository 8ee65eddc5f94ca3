# What Quench gives to another project, whether that found it or fetched it.
cmake_policy(VERSION 3.18...3.25)

# quench_import(COMMAND INCLUDE_FOLDER): the targets Quench::quench and Quench::headers.
function(quench_import command include_folder)
    if(TARGET Quench::quench)
        return()
    endif()
    add_executable(Quench::quench IMPORTED GLOBAL)
    set_target_properties(Quench::quench PROPERTIES IMPORTED_LOCATION ${command})
    add_library(Quench::headers INTERFACE IMPORTED GLOBAL)
    target_include_directories(Quench::headers INTERFACE ${include_folder})
endfunction()

# quench_add_target(NAME SOURCE...): the fuzz target NAME.so, for both engines and for replay. NAME
# is an ordinary library target, which takes further libraries and options. Where clang compiles the
# host code, that gets coverage, ASan and UBSan; the program that loads it holds their runtime.
function(quench_add_target name)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES PREFIX "" CUDA_RUNTIME_LIBRARY Shared)
    # Not by linking, which would dictate the form of the user's target_link_libraries.
    get_target_property(headers Quench::headers INTERFACE_INCLUDE_DIRECTORIES)
    target_include_directories(${name} PRIVATE ${headers})
    target_compile_options(${name} PRIVATE -g -UNDEBUG $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

    set(flags -fsanitize=fuzzer-no-link -fsanitize=address -fsanitize=undefined
        -fno-sanitize-recover=undefined -fno-omit-frame-pointer)
    target_compile_options(${name} PRIVATE
        "$<$<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>:${flags}>")
    if(CMAKE_CUDA_HOST_COMPILER MATCHES "clang[^/]*$")
        list(TRANSFORM flags PREPEND -Xcompiler=)
        target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
    else()
        message(WARNING "${name}: the host code in .cu files gets no coverage and no sanitizers "
            "unless CMAKE_CUDA_HOST_COMPILER is clang++")
    endif()
endfunction()
