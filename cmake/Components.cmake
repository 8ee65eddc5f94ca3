# How the project's own code is compiled. NDEBUG is never set: assertions are on in every build.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(-O2 -g -UNDEBUG $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

set(QUENCH_WARNINGS -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes)
set(QUENCH_CUDA_WARNINGS)
option(QUENCH_WERROR "Stop at a compiler's warning" ON)
if(QUENCH_WERROR)
    list(APPEND QUENCH_WARNINGS -Werror)
    list(APPEND QUENCH_CUDA_WARNINGS -Werror=all-warnings)
endif()
set(QUENCH_SANITIZERS -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=undefined
    -fno-omit-frame-pointer)

# quench_host_options(TARGET FLAG...): flags for the host compiler, also behind nvcc.
function(quench_host_options target)
    foreach(flag IN LISTS ARGN)
        target_compile_options(${target} PRIVATE
            $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=${flag},${flag}>)
    endforeach()
endfunction()

# quench_strict(TARGET): the type checks that all product code passes.
function(quench_strict target)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${QUENCH_WARNINGS}>"
        "$<$<COMPILE_LANGUAGE:CUDA>:${QUENCH_CUDA_WARNINGS}>")
endfunction()

# quench_sanitize(TARGET): ASan and UBSan, for the target and for whatever links it.
function(quench_sanitize target)
    quench_host_options(${target} ${QUENCH_SANITIZERS})
    target_link_options(${target} PUBLIC "$<HOST_LINK:${QUENCH_SANITIZERS}>")
endfunction()

# quench_component(NAME SOURCES glob... [USES component...] [LIBRARIES library...])
#
# Makes two static libraries: NAME, and NAME_checked under ASan and UBSan, which the tests and
# the fuzz targets link. An absolute path in SOURCES is taken as it is, so it may be generated.
function(quench_component name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
    set(sources)
    foreach(pattern IN LISTS arg_SOURCES)
        set(matches ${pattern})
        if(NOT IS_ABSOLUTE ${pattern})
            file(GLOB matches CONFIGURE_DEPENDS ${pattern})
        endif()
        list(APPEND sources ${matches})
    endforeach()
    foreach(suffix "" _checked)
        add_library(${name}${suffix} STATIC EXCLUDE_FROM_ALL ${sources})
        list(TRANSFORM arg_USES APPEND "${suffix}" OUTPUT_VARIABLE uses)
        target_link_libraries(${name}${suffix} PUBLIC ${uses} ${arg_LIBRARIES})
        quench_strict(${name}${suffix})
    endforeach()
    quench_sanitize(${name}_checked)
endfunction()
