# What the comments in the toolkit's headers say of each call of the runtime and the driver:
#   cmake -DHEADERS=folder -DOUTPUT=file -P DocumentedCalls.cmake
#
#   CODE(name, number)                      each error
#   CALL(name, stream, event, numbers... 0) each call, by name, with the words of its arguments
#                                           that hold a stream and an event (or -1), and its errors
cmake_minimum_required(VERSION 3.25)

# Errors that the headers allow by a note, not by name.
set(notefnerr 719 700 710 214)
set(note_init_rt 3 35 100)
set(note_callback 800)

# The comments also use this name, which no enumerator has.
set(number_cudaErrorOutOfMemory 2)

foreach(header driver_types.h cuda.h)
    file(READ ${HEADERS}/${header} text)
    string(REGEX MATCHALL "\n +(cudaError[A-Za-z0-9]+|CUDA_ERROR_[A-Z0-9_]+) += *[0-9]+" found
        "${text}")
    foreach(line IN LISTS found)
        string(REGEX MATCH "([^\n ]+) += *([0-9]+)" parts "${line}")
        set(number_${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
        string(APPEND codes "CODE(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})\n")
    endforeach()
endforeach()

# Counts as x86-64 passes them: a dim3 takes two registers, and a larger structure none.
function(word_of parameters type result)
    set(word 0)
    string(REPLACE "," ";" parameters "${parameters}")
    foreach(parameter IN LISTS parameters)
        if(parameter MATCHES "^[ \n]*(${type}) +[a-z]")
            set(${result} ${word} PARENT_SCOPE)
            return()
        elseif(parameter MATCHES "dim3 +[a-z]")
            math(EXPR word "${word} + 2")
        elseif(NOT parameter MATCHES "(cudaPitchedPtr|cudaExtent) +[a-z]")
            math(EXPR word "${word} + 1")
        endif()
    endforeach()
    set(${result} -1 PARENT_SCOPE)
endfunction()

function(errors_of comment result)
    string(REGEX MATCH "\\\\returns?[^\\\\]*" section "${comment}")
    string(REGEX MATCHALL "cudaError[A-Za-z0-9]+|CUDA_ERROR_[A-Z0-9_]+" names "${section}")
    set(numbers)
    foreach(name IN LISTS names)
        list(APPEND numbers ${number_${name}})
    endforeach()
    foreach(note notefnerr note_init_rt note_callback)
        if(comment MATCHES "\\\\${note}")
            list(APPEND numbers ${${note}})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES numbers)
    list(APPEND numbers 0)
    list(JOIN numbers ", " ${result})
    return(PROPAGATE ${result})
endfunction()

file(GLOB headers ${HEADERS}/cuda_*_interop.h ${HEADERS}/cuda_profiler_api.h ${HEADERS}/cudaGL.h
    ${HEADERS}/cudaEGL.h ${HEADERS}/cudaVDPAU.h ${HEADERS}/cudaProfiler.h)
foreach(header ${HEADERS}/cuda_runtime_api.h ${HEADERS}/cuda.h ${headers})
    file(READ ${header} text)
    string(REGEX REPLACE "[][;]" " " text "${text}")
    string(REPLACE "/**" ";" blocks "${text}")
    foreach(block IN LISTS blocks)
        if(NOT block MATCHES
            "(cudaError_t +CUDARTAPI|CUresult +CUDAAPI)[ \n]+(cu[A-Za-z0-9]+)(_v[0-9])? *\\(([^)]*)")
            continue()
        endif()
        set(name ${CMAKE_MATCH_2})
        set(parameters "${CMAKE_MATCH_4}")
        if(NOT seen_${name} AND block MATCHES "\\\\brief")
            set(seen_${name} true)
            word_of("${parameters}" "cudaStream_t|CUstream" stream)
            word_of("${parameters}" "cudaEvent_t|CUevent" event)
            errors_of("${block}" errors)
            list(APPEND calls "CALL(${name}, ${stream}, ${event}, ${errors})\n")
        endif()
    endforeach()
endforeach()

if(NOT seen_cudaMalloc OR NOT seen_cuMemAlloc)
    message(FATAL_ERROR "Cannot read the documentation in the headers of ${HEADERS}")
endif()
list(SORT calls)
list(JOIN calls "" calls)
file(WRITE ${OUTPUT} "${codes}${calls}")
