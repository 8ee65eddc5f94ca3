// Launching kernels, and asking about them. A CUfunction, a CUkernel and the runtime's host
// function are the same thing here.
#include "vgpu/driver/driver.h"

#include "core/memory.h"
#include "vgpu/api/functions.h"

#include <stdlib.h>

// The kernel, ready to run. Its record lasts for good.
static cudaError_t find(const void *handle, struct kernel **kernel)
{
    cudaError_t status = api_enter() ?: function_load(handle, kernel);
    api_leave(status);
    return status;
}

// Points `arguments` into the one buffer that `extra` describes.
static cudaError_t unpack(const struct kernel *kernel, void **extra, void **arguments)
{
    uint8_t *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return cudaErrorInvalidValue;
    }
    for (size_t i = 0; i < kernel->function->parameter_count; i++) {
        const struct ptx_variable *parameter = kernel->function->parameters[i];
        if (!buffer || !size || parameter->offset + parameter->size > *size)
            return cudaErrorInvalidValue;
        arguments[i] = buffer + parameter->offset;
    }
    return cudaSuccess;
}

// The launch attributes of the two interfaces are laid out alike.
static cudaError_t launch(const CUlaunchConfig *given, CUfunction function, void **arguments,
                          void **extra)
{
    if (!given || (arguments && extra))
        return cudaErrorInvalidValue;
    cudaLaunchConfig_t configuration = {
        .gridDim = {given->gridDimX, given->gridDimY, given->gridDimZ},
        .blockDim = {given->blockDimX, given->blockDimY, given->blockDimZ},
        .dynamicSmemBytes = given->sharedMemBytes,
        .stream = given->hStream,
        .attrs = (cudaLaunchAttribute *)given->attrs,
        .numAttrs = given->numAttrs};
    if (!extra)
        return cudaLaunchKernelExC(&configuration, function, arguments);

    struct kernel *kernel;
    TRY(find(function, &kernel));
    arguments = memory_allocate(kernel->function->parameter_count, sizeof *arguments);
    cudaError_t status = unpack(kernel, extra, arguments)
                             ?: cudaLaunchKernelExC(&configuration, function, arguments);
    free(arguments);
    return status;
}

#define SHAPE_PARAMETERS                                                                   \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
        unsigned block_z, unsigned shared, CUstream stream

DEFINE_STREAMED(cuLaunchKernel,
                (CUfunction function, SHAPE_PARAMETERS, void **arguments, void **extra),
                launch(&(CUlaunchConfig){grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
                                         .hStream = stream},
                       function, arguments, extra))
DEFINE_STREAMED(cuLaunchCooperativeKernel,
                (CUfunction function, SHAPE_PARAMETERS, void **arguments),
                cudaLaunchCooperativeKernel(function, (dim3){grid_x, grid_y, grid_z},
                                            (dim3){block_x, block_y, block_z}, arguments, shared,
                                            stream))

CUresult cuLaunchKernelEx(const CUlaunchConfig *configuration, CUfunction function,
                          void **arguments, void **extra)
{
    return STREAM_CALL(configuration ? configuration->hStream : NULL,
                       launch(configuration, function, arguments, extra));
}

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig *configuration, CUfunction function,
                               void **arguments, void **extra)
{
    CUlaunchConfig own = configuration ? *configuration : (CUlaunchConfig){0};
    own.hStream = own.hStream ? own.hStream : CU_STREAM_PER_THREAD;
    return cuLaunchKernelEx(configuration ? &own : NULL, function, arguments, extra);
}

static cudaError_t get_attribute(int *value, CUfunction_attribute attribute, const void *function)
{
    struct cudaFuncAttributes all;
    TRY(cudaFuncGetAttributes(&all, function));
    const int values[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)all.constSizeBytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
        [CU_FUNC_ATTRIBUTE_CACHE_MODE_CA] = all.cacheModeCA,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = 0}; // like all about clusters
    return (size_t)attribute < COUNT_OF(values) ? API_RESULT(value, values[attribute])
                                                : cudaErrorInvalidValue;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    return DRIVER_QUERY(get_attribute(value, attribute, function));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    return DRIVER_QUERY(
        attribute < CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            ? cudaErrorInvalidValue
            : cudaFuncSetAttribute(function, (enum cudaFuncAttribute)attribute, value));
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference)
{
    return DRIVER_QUERY(cudaFuncSetCacheConfig(function, (enum cudaFuncCache)preference));
}

CUresult cuFuncLoad(CUfunction function)
{
    struct kernel *kernel;
    return DRIVER_QUERY(find(function, &kernel));
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    struct kernel *kernel;
    return DRIVER_QUERY(find(function, &kernel) ?: API_RESULT(name, kernel->name));
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    struct kernel *kernel;
    return DRIVER_QUERY(find(function, &kernel) ?: API_RESULT(module, (CUmodule)kernel->module));
}

static cudaError_t describe(const struct ptx_function *function, size_t index, size_t *offset,
                            size_t *size)
{
    if (index >= function->parameter_count)
        return cudaErrorInvalidValue;
    (void)API_RESULT(size, function->parameters[index]->size);
    return API_RESULT(offset, function->parameters[index]->offset);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    struct kernel *kernel;
    return DRIVER_QUERY(find(function, &kernel) ?: describe(kernel->function, index, offset, size));
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel handle)
{
    struct kernel *kernel;
    return DRIVER_CALL(find(handle, &kernel) ?: API_RESULT(function, (CUfunction)handle));
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    return cuFuncGetModule((CUmodule *)library, (CUfunction)kernel);
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    return cuFuncGetName(name, (CUfunction)kernel);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, size);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice index)
{
    return DRIVER_QUERY(WITH_DEVICE(index, get_attribute(value, attribute, kernel)));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice index)
{
    return DRIVER_QUERY(WITH_DEVICE(index, cudaSuccess))
               ?: cuFuncSetAttribute((CUfunction)kernel, attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache preference, CUdevice index)
{
    return DRIVER_QUERY(WITH_DEVICE(index, cudaSuccess))
               ?: cuFuncSetCacheConfig((CUfunction)kernel, preference);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function,
                                                              int threads, size_t shared,
                                                              unsigned flags)
{
    return DRIVER_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, function, threads, shared, flags));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared, CUfunction function, int blocks,
                                                 int threads)
{
    return DRIVER_CALL(
        cudaOccupancyAvailableDynamicSMemPerBlock(shared, function, blocks, threads));
}

// The largest block among those that keep the most threads resident.
static cudaError_t best_block(int *grid, int *block, CUfunction function,
                              CUoccupancyB2DSize shared_for, size_t shared, int limit,
                              unsigned flags)
{
    int most = 0, best = 0;
    cudaError_t status =
        !grid || !block || limit < 0
            ? cudaErrorInvalidValue
            : get_attribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    if (status)
        return status;
    *grid = *block = 0;
    for (int threads = limit ? MIN(limit, most) : most; threads && !status;
         threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
        int blocks = 0;
        status = cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            &blocks, function, threads, shared_for ? shared_for(threads) : shared, flags);
        if (blocks * threads > best) {
            best = blocks * threads;
            *grid = blocks * MULTIPROCESSORS;
            *block = threads;
        }
    }
    return status;
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags)
{
    return DRIVER_CALL(best_block(grid, block, function, shared_for, shared, limit, flags));
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared,
                                                     limit, 0);
}
