# Checks that includes point one way: cmake [-DROOT=folder] -P cmake/Layers.cmake
cmake_minimum_required(VERSION 3.25)

# Each part of the tree, and the others whose headers it may include. A file belongs to the last
# part that holds it. Tests may include anything.
set(layers
    "include:"
    "core:"
    "vgpu: core"
    "kernels: include kernels/detector"
    "kernels/detector:"
    "corpus: include core kernels/detector"
    "injectors/payload: include core kernels/detector corpus"
    "injectors/faults: core"
    "targets: include core kernels kernels/detector corpus injectors/payload injectors/faults"
    "triage: core corpus"
    "campaign: core corpus injectors/payload triage"
    "bundle: core triage"
    "cli: core corpus triage campaign bundle"
    "examples: include")

if(NOT DEFINED ROOT)
    cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH ROOT)
endif()

foreach(layer IN LISTS layers)
    string(REGEX MATCHALL "[^: ]+" uses "${layer}")
    list(GET uses 0 part)
    list(APPEND parts ${part})
    set(uses_${part} ${uses})
endforeach()

function(part_of path result)
    set(${result} "" PARENT_SCOPE)
    foreach(part IN LISTS parts)
        cmake_path(IS_PREFIX part "${path}" holds)
        if(holds)
            set(${result} ${part} PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

# The file of the tree that `name` means in `file`, relative to the root; "" for any other header.
function(resolve file name result)
    cmake_path(GET file PARENT_PATH folder)
    set(${result} "" PARENT_SCOPE)
    foreach(path ${folder}/${name} ${name} include/${name})
        if(EXISTS ${ROOT}/${path})
            cmake_path(NORMAL_PATH path)
            set(${result} ${path} PARENT_SCOPE)
            return()
        endif()
    endforeach()
endfunction()

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.c ${ROOT}/*.h ${ROOT}/*.cu ${ROOT}/*.def)
list(FILTER files EXCLUDE REGEX "^(build[^/]*|tests)/")
foreach(file IN LISTS files)
    part_of(${file} own)
    if(NOT own)
        message(SEND_ERROR "${file} is in no part that cmake/Layers.cmake lists")
        continue()
    endif()
    file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include *[\"<]")
    foreach(line IN LISTS lines)
        string(REGEX MATCH "[\"<]([^\">]+)" name "${line}")
        resolve(${file} "${CMAKE_MATCH_1}" header)
        part_of("${header}" used)
        if(header AND NOT used IN_LIST uses_${own})
            message(SEND_ERROR "${file} includes ${header}, which ${own} may not use")
        endif()
    endforeach()
endforeach()
