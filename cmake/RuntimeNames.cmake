# The names that NVIDIA's libraries export, and the code that follows from them. The toolkit at hand
# gives most; the lists here make up for its version.

set(QUENCH_ONLY_IN_12
    cudaEventElapsedTime_v2 cudaGetDeviceProperties_v2 cudaGraphAddDependencies_v2
    cudaGraphAddNode_v2 cudaGraphGetEdges_v2 cudaGraphNodeGetDependencies_v2
    cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2
    cudaLaunchCooperativeKernelMultiDevice cudaMemAdvise_v2 cudaMemPrefetchAsync_v2
    cudaMemPrefetchAsync_v2_ptsz cudaSetDoubleForDevice cudaSetDoubleForHost
    cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
    cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2_ptsz cudaStreamGetCaptureInfo_v3
    cudaStreamGetCaptureInfo_v3_ptsz cudaStreamUpdateCaptureDependencies_v2
    cudaStreamUpdateCaptureDependencies_v2_ptsz cudaThreadExit cudaThreadGetCacheConfig
    cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit cudaThreadSynchronize
    cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz)
set(QUENCH_ONLY_IN_13
    __cudaGetProcAddress cudaDeviceGetHostAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities
    cudaLogsCurrent cudaLogsDumpToFile cudaLogsDumpToMemory cudaLogsRegisterCallback
    cudaLogsUnregisterCallback cudaMemDiscardAndPrefetchBatchAsync
    cudaMemDiscardAndPrefetchBatchAsync_ptsz cudaMemDiscardBatchAsync cudaMemDiscardBatchAsync_ptsz
    cudaMemGetDefaultMemPool cudaMemGetMemPool cudaMemPrefetchBatchAsync
    cudaMemPrefetchBatchAsync_ptsz cudaMemSetMemPool)
set(QUENCH_REVISIONS_MISSING_IN_12
    cuCtxGetDevice_v13000 cuCtxSynchronize_v13000 cuDeviceGetHostAtomicCapabilities_v13000
    cuDeviceGetP2PAtomicCapabilities_v13000 cuGreenCtxGetId_v12090 cuLibraryEnumerateKernels_v12040
    cuLibraryGetKernelCount_v12040 cuMemDiscardAndPrefetchBatchAsync_v13000
    cuMemDiscardAndPrefetchBatchAsync_v13000_ptsz cuMemDiscardBatchAsync_v13000
    cuMemDiscardBatchAsync_v13000_ptsz cuMemGetDefaultMemPool_v13000 cuMemGetMemPool_v13000
    cuMemPrefetchBatchAsync_v13000 cuMemPrefetchBatchAsync_v13000_ptsz cuMemSetMemPool_v13000
    cuMemcpy3DBatchAsync_v13000 cuMemcpy3DBatchAsync_v13000_ptsz cuMemcpyBatchAsync_v13000
    cuMemcpyBatchAsync_v13000_ptsz cuModuleEnumerateFunctions_v12040
    cuModuleGetFunctionCount_v12040)

# Sets runtime_12 and runtime_13.
function(quench_runtime_names)
    execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDA_cudart_LIBRARY}
        OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" names "${symbols}")
    list(TRANSFORM names REPLACE " T " "")
    list(REMOVE_ITEM names ${QUENCH_ONLY_IN_12} ${QUENCH_ONLY_IN_13})
    set(runtime_12 ${names} ${QUENCH_ONLY_IN_12} PARENT_SCOPE)
    set(runtime_13 ${names} ${QUENCH_ONLY_IN_13} PARENT_SCOPE)
endfunction()

# Sets driver, and writes the rows of cuGetProcAddress's table to FILE, oldest revision first. Not
# every toolkit has a stub of the driver, but each has a type PFN_name_vVERSION for every revision
# of a function. The Nth is exported as name_vN.
function(quench_driver_names file)
    file(GLOB headers ${QUENCH_CUDA_HEADERS}/cuda*Typedefs.h)
    set(revisions ${QUENCH_REVISIONS_MISSING_IN_12})
    foreach(header IN LISTS headers)
        file(READ ${header} text)
        string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+(_pt..)?" types "${text}")
        list(APPEND revisions ${types})
    endforeach()
    list(TRANSFORM revisions REPLACE "\\*PFN_" "")
    list(REMOVE_DUPLICATES revisions)
    list(SORT revisions COMPARE NATURAL)
    foreach(revision IN LISTS revisions)
        string(REGEX MATCH "^(.+)_v([0-9]+)(_pt..)?$" parts ${revision})
        set(base ${CMAKE_MATCH_1})
        set(per_thread true)
        if(NOT CMAKE_MATCH_3)
            set(per_thread false)
            math(EXPR count_${base} "${count_${base}} + 1")
        endif()
        set(name ${base}${CMAKE_MATCH_3})
        if(count_${base} GREATER 1)
            set(name ${base}_v${count_${base}}${CMAKE_MATCH_3})
        endif()
        list(APPEND names ${name})
        string(APPEND rows "X(${base}, ${CMAKE_MATCH_2}, ${per_thread}, ${name})\n")
    endforeach()
    file(CONFIGURE OUTPUT ${file} @ONLY CONTENT "@rows@")
    list(REMOVE_DUPLICATES names)
    set(driver ${names} PARENT_SCOPE)
endfunction()

# Adds to the text in VARIABLE a line for each further argument: TEMPLATE, with that for NAME.
function(quench_append_lines variable template)
    string(REPLACE NAME "\\0" template "${template}")
    list(TRANSFORM ARGN REPLACE ".+" "${template}\n" OUTPUT_VARIABLE added)
    list(JOIN added "" added)
    set(${variable} "${${variable}}${added}" PARENT_SCOPE)
endfunction()

# Writes to FILE a line X(name) for each enumerator in HEADER that matches PATTERN.
function(quench_enumerators file header pattern)
    file(READ ${QUENCH_CUDA_HEADERS}/${header} text)
    string(REGEX MATCHALL "\n +(${pattern}) +=" names "${text}")
    list(TRANSFORM names REPLACE "[\n =]" "")
    quench_append_lines(rows "X(NAME)" ${names})
    file(CONFIGURE OUTPUT ${file} @ONLY CONTENT "@rows@")
endfunction()

# Writes to FILE a function for each NAME that jumps to PREFIXNAME. A tail call leaves the arguments
# where they are, so it need not know them.
function(quench_forwarders file prefix)
    quench_append_lines(lines "FORWARD(NAME)" ${ARGN})
    file(CONFIGURE OUTPUT ${file} @ONLY CONTENT [[
#define FORWARD(name) int @prefix@##name(void); \
    int name(void) { __attribute__((musttail)) return @prefix@##name(); }
@lines@]])
endfunction()

# Writes to FOLDER:
#   refusals.c            a weak definition of each exported function, which refuses by name; those
#                         that are implemented take its place
#   SONAME.c, SONAME.map  the libraries that only forward, and the symbol version that programs want
#   entries.ld            the private names that they forward to
#   *.def                 the errors, and the revisions of the driver's functions
function(quench_exported_names folder)
    find_path(QUENCH_CUDA_HEADERS driver_types.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
    quench_runtime_names()
    quench_driver_names(${folder}/driver_revisions.def)
    set(list ${PROJECT_SOURCE_DIR}/vgpu/nvml/names.txt)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
    file(STRINGS ${list} nvml REGEX "^nvml")
    string(REPLACE " " ";" nvml "${nvml}")

    quench_enumerators(${folder}/error_names.def driver_types.h "cudaSuccess|cudaError[A-Za-z0-9]+")
    quench_enumerators(${folder}/driver_errors.def cuda.h "CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+")

    quench_append_lines(refusals "REFUSE(api, NAME)" ${runtime_13})
    quench_append_lines(refusals "REFUSE(driver, NAME)" ${driver})
    quench_append_lines(refusals "REFUSE(nvml, NAME)" ${nvml})
    file(CONFIGURE OUTPUT ${folder}/refusals.c @ONLY CONTENT [[
#define REFUSE(library, name) int library##_refuse(const char *function), name(void); \
    __attribute__((weak)) int name(void) { return library##_refuse(#name); }
@refusals@]])

    # A function of CUDA 12 is NAME_12 in vgpu/cuda12, or else CUDA 13's, which has no _v2 or _v3.
    foreach(name IN LISTS runtime_12)
        string(REGEX REPLACE "_v[23]" "" same ${name})
        string(APPEND entries "quench_12_${name} = DEFINED(${name}_12) ? ${name}_12 : ${same};\n")
    endforeach()
    foreach(name IN LISTS driver nvml)
        string(APPEND entries "quench_${name} = ${name};\n")
    endforeach()
    file(CONFIGURE OUTPUT ${folder}/entries.ld @ONLY CONTENT "@entries@")

    quench_forwarders(${folder}/libcudart.so.12.c quench_12_ ${runtime_12})
    quench_forwarders(${folder}/libcuda.so.1.c quench_ ${driver})
    quench_forwarders(${folder}/libnvidia-ml.so.1.c quench_ ${nvml})
    file(CONFIGURE OUTPUT ${folder}/libcudart.so.12.map CONTENT
        "libcudart.so.12 { global: cuda*; __cuda*; local: *; };\n")
    list(JOIN runtime_13 ";\n" exports)
    file(CONFIGURE OUTPUT ${folder}/libcudart.so.13.map @ONLY CONTENT
        "libcudart.so.13 { global: @exports@; __cuda*; quench_*; InitializeInjectionNvtxExtension;
local: *; };\n")
endfunction()
