#include "vgpu/api/functions.h"

#include "core/memory.h"
#include "vgpu/api/pump.h"
#include "vgpu/checks/report.h"

cudaError_t function_load(const void *host_function, struct kernel **kernel)
{
    *kernel = kernel_find(host_function);
    if (!*kernel)
        return cudaErrorInvalidDeviceFunction;
    // The time that a compilation takes is no sign that the host waits.
    if (!(*kernel)->image)
        pump_note_activity();
    if (kernel_load(*kernel))
        return cudaSuccess;
    report_refusal((*kernel)->refusal->message);
    return cudaErrorNotSupported;
}

uint32_t function_thread_limit(const struct kernel *kernel)
{
    return kernel->function->max_threads ? MIN(kernel->function->max_threads, MAX_THREADS)
                                         : MAX_THREADS;
}

uint32_t function_shared_limit(const struct kernel *kernel)
{
    uint32_t left = DEFAULT_SHARED_LIMIT - MIN(kernel->image->shared_size, DEFAULT_SHARED_LIMIT);
    return kernel->dynamic_shared_limit ? kernel->dynamic_shared_limit : left;
}

static cudaError_t describe(struct cudaFuncAttributes *attributes, const void *host_function)
{
    struct kernel *kernel;
    TRY(function_load(host_function, &kernel));
    struct cudaFuncAttributes found = {
        .sharedSizeBytes = kernel->image->shared_size,
        .localSizeBytes = kernel->image->functions->area_size[AREA_LOCALS],
        .maxThreadsPerBlock = (int)function_thread_limit(kernel),
        .numRegs = 32,
        .ptxVersion = (int)kernel->module->ptx.architecture,
        .binaryVersion = PTX_ARCHITECTURE,
        .maxDynamicSharedSizeBytes = (int)function_shared_limit(kernel),
        .preferredShmemCarveout = -1};
    return API_RESULT(attributes, found);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    return API_CALL(describe(attributes, function));
}

static cudaError_t set_attribute(const void *host_function, enum cudaFuncAttribute attribute,
                                 int value)
{
    struct kernel *kernel;
    TRY(function_load(host_function, &kernel));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared
                   ? cudaSuccess
                   : cudaErrorInvalidValue;
    if (attribute < cudaFuncAttributeMaxDynamicSharedMemorySize ||
        attribute >= cudaFuncAttributeMax)
        return cudaErrorInvalidValue;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return api_refuse("cudaFuncSetAttribute for clusters");
    if (value < 0 || (uint32_t)value + kernel->image->shared_size > MAX_SHARED_LIMIT)
        return cudaErrorInvalidValue;
    kernel->dynamic_shared_limit = (uint32_t)value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    return API_CALL(set_attribute(function, attribute, value));
}

static cudaError_t take_hint(const void *host_function, unsigned hint, unsigned last)
{
    if (!kernel_find(host_function))
        return cudaErrorInvalidDeviceFunction;
    return hint <= last ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    return API_CALL(take_hint(function, preference, cudaFuncCachePreferEqual));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks)
{
    return API_CALL(take_hint(function, banks, cudaSharedMemBankSizeEightByte));
}

cudaError_t cudaFuncGetName(const char **name, const void *function)
{
    return API_CALL(kernel_find(function) ? API_RESULT(name, kernel_find(function)->name)
                                          : cudaErrorInvalidDeviceFunction);
}

static cudaError_t describe_parameter(const void *host_function, size_t index, size_t *offset,
                                      size_t *size)
{
    struct kernel *kernel;
    TRY(function_load(host_function, &kernel));
    if (index >= kernel->function->parameter_count)
        return cudaErrorInvalidValue;
    (void)API_RESULT(size, kernel->function->parameters[index]->size);
    return API_RESULT(offset, kernel->function->parameters[index]->offset);
}

cudaError_t cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size)
{
    return API_CALL(describe_parameter(function, index, offset, size));
}

uint32_t function_occupancy(const struct kernel *kernel, uint32_t threads, size_t dynamic_shared)
{
    if (threads > function_thread_limit(kernel) || dynamic_shared > function_shared_limit(kernel))
        return 0;
    uint32_t by_shared =
        MAX_SHARED_LIMIT / MAX(kernel->image->shared_size + (uint32_t)dynamic_shared, 1);
    uint32_t by_threads = THREADS_PER_MULTIPROCESSOR / (threads + -threads % WARP_SIZE);
    return MIN(MIN(by_threads, by_shared), BLOCKS_PER_MULTIPROCESSOR);
}

static cudaError_t occupancy(int *blocks, const void *host_function, int threads,
                             size_t dynamic_shared, unsigned flags)
{
    struct kernel *kernel;
    if (threads <= 0 || flags > cudaOccupancyDisableCachingOverride)
        return cudaErrorInvalidValue;
    TRY(function_load(host_function, &kernel));
    return API_RESULT(blocks, (int)function_occupancy(kernel, (uint32_t)threads, dynamic_shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *function, int threads, size_t dynamic_shared, unsigned flags)
{
    return API_CALL(occupancy(blocks, function, threads, dynamic_shared, flags));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t dynamic_shared)
{
    return API_CALL(occupancy(blocks, function, threads, dynamic_shared, cudaOccupancyDefault));
}

static cudaError_t shared_left(size_t *size, const void *host_function, int blocks, int threads)
{
    struct kernel *kernel;
    TRY(function_load(host_function, &kernel));
    if (threads <= 0 || blocks <= 0 ||
        function_occupancy(kernel, (uint32_t)threads, 0) < (uint32_t)blocks)
        return cudaErrorInvalidValue;
    return API_RESULT(size, MIN(MAX_SHARED_LIMIT / (uint32_t)blocks - kernel->image->shared_size,
                                function_shared_limit(kernel)));
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *size, const void *function,
                                                      int blocks, int threads)
{
    return API_CALL(shared_left(size, function, blocks, threads));
}
