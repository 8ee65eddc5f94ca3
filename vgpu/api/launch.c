// Launching kernels, and asking about them.
#include "vgpu/api/hooks.h"

#include "core/memory.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/report.h"

// An argument of a launch may itself make a launch.
#define CONFIGURATION_DEPTH 32

static _Thread_local cudaLaunchConfig_t configurations[CONFIGURATION_DEPTH];
static _Thread_local size_t configuration_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    if (configuration_count == CONFIGURATION_DEPTH)
        return api_refuse("<<<>>> nested more than 32 deep");
    configurations[configuration_count++] = (cudaLaunchConfig_t){
        .gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared, .stream = stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    if (!configuration_count)
        return API_QUERY(cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *configuration = &configurations[--configuration_count];
    *grid = configuration->gridDim;
    *block = configuration->blockDim;
    *shared = configuration->dynamicSmemBytes;
    *stream = configuration->stream;
    return cudaSuccess;
}

// The host function serves as the handle.
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host_function)
{
    return API_RESULT(kernel, (cudaKernel_t)host_function);
}

static cudaError_t load(const void *host_function, struct kernel **kernel)
{
    *kernel = kernel_find(host_function);
    if (!*kernel)
        return cudaErrorInvalidDeviceFunction;
    if (kernel_load(*kernel))
        return cudaSuccess;
    report_refusal((*kernel)->refusal->message);
    return cudaErrorNotSupported;
}

static uint32_t thread_limit(const struct kernel *kernel)
{
    return kernel->function->max_threads ? MIN(kernel->function->max_threads, MAX_THREADS)
                                         : MAX_THREADS;
}

static uint32_t dynamic_shared_limit(const struct kernel *kernel)
{
    uint32_t left = DEFAULT_SHARED_LIMIT - MIN(kernel->image->shared_size, DEFAULT_SHARED_LIMIT);
    return kernel->dynamic_shared_limit ? kernel->dynamic_shared_limit : left;
}

static bool within(dim3 size, uint32_t x, uint32_t y, uint32_t z)
{
    return size.x - 1 < x && size.y - 1 < y && size.z - 1 < z;
}

static cudaError_t check_configuration(const struct kernel *kernel,
                                       const cudaLaunchConfig_t *configuration)
{
    dim3 grid = configuration->gridDim, block = configuration->blockDim;
    uint32_t threads = block.x * block.y * block.z;
    cudaError_t status = cudaSuccess;
    if (!within(grid, INT32_MAX, 65535, 65535) || !within(block, MAX_THREADS, MAX_THREADS, 64) ||
        threads > MAX_THREADS)
        status = cudaErrorInvalidConfiguration;
    else if (threads > thread_limit(kernel) ||
             configuration->dynamicSmemBytes > dynamic_shared_limit(kernel))
        status = cudaErrorInvalidValue;
    if (status != cudaSuccess)
        report_host_fault(KIND_LAUNCH_FAILURE, kernel->bare_name,
                          "it cannot be launched with (%u,%u,%u) blocks of (%u,%u,%u) threads and "
                          "%zu bytes of dynamic shared memory",
                          grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          configuration->dynamicSmemBytes);
    return status;
}

static cudaError_t launch(const cudaLaunchConfig_t *configuration, const void *host_function,
                          void **arguments)
{
    struct kernel *kernel;
    cudaStream_t stream = stream_find(configuration->stream);
    cudaError_t status = stream ? load(host_function, &kernel) : cudaErrorInvalidResourceHandle;
    if (status != cudaSuccess ||
        (status = check_configuration(kernel, configuration)) != cudaSuccess)
        return status;
    if (!arguments && kernel->function->parameter_count)
        return cudaErrorInvalidValue;

    dim3 grid = configuration->gridDim, block = configuration->blockDim;
    struct launch shape = {.grid_size = {grid.x, grid.y, grid.z},
                           .block_size = {block.x, block.y, block.z},
                           .dynamic_shared_size = (uint32_t)configuration->dynamicSmemBytes};
    stream_queue(stream, (struct work){WORK_KERNEL, .grid = grid_create(kernel, shape, arguments)});
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *function,
                                void **arguments)
{
    for (unsigned i = 0; configuration && i < configuration->numAttrs; i++) {
        cudaLaunchAttributeID id = configuration->attrs[i].id;
        if (id != cudaLaunchAttributeIgnore && id != cudaLaunchAttributePriority &&
            id != cudaLaunchAttributeProgrammaticStreamSerialization)
            return api_refuse("cudaLaunchKernelExC with launch attributes");
    }
    return API_CALL(configuration ? launch(configuration, function, arguments)
                                  : cudaErrorInvalidValue);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    cudaLaunchConfig_t configuration = {
        .gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared, .stream = stream};
    return cudaLaunchKernelExC(&configuration, function, arguments);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

static cudaError_t describe(struct cudaFuncAttributes *attributes, const void *host_function)
{
    struct kernel *kernel;
    cudaError_t status = load(host_function, &kernel);
    if (status != cudaSuccess)
        return status;
    struct cudaFuncAttributes found = {
        .sharedSizeBytes = kernel->image->shared_size,
        .localSizeBytes = kernel->image->functions->area_size[AREA_LOCALS],
        .maxThreadsPerBlock = (int)thread_limit(kernel),
        .numRegs = 32,
        .ptxVersion = (int)kernel->module->ptx.architecture,
        .binaryVersion = PTX_ARCHITECTURE,
        .maxDynamicSharedSizeBytes = (int)dynamic_shared_limit(kernel),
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
    cudaError_t status = load(host_function, &kernel);
    if (status != cudaSuccess || attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return status;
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

static cudaError_t occupancy(int *blocks, const void *host_function, int threads,
                             size_t dynamic_shared)
{
    struct kernel *kernel;
    cudaError_t status = threads > 0 ? load(host_function, &kernel) : cudaErrorInvalidValue;
    if (status != cudaSuccess)
        return status;
    size_t by_shared = MAX_SHARED_LIMIT / MAX(kernel->image->shared_size + dynamic_shared, 1);
    int by_threads =
        (uint32_t)threads > thread_limit(kernel) ? 0 : THREADS_PER_MULTIPROCESSOR / threads;
    return API_RESULT(blocks, MIN(by_threads, (int)MIN(by_shared, BLOCKS_PER_MULTIPROCESSOR)));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t dynamic_shared)
{
    return API_CALL(occupancy(blocks, function, threads, dynamic_shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *function, int threads, size_t dynamic_shared, unsigned flags)
{
    (void)flags;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_shared);
}
