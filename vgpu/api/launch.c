// Launching kernels.
#include "vgpu/api/hooks.h"

#include "core/memory.h"
#include "vgpu/api/capture.h"
#include "vgpu/api/functions.h"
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

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *host_function)
{
    return API_CALL(kernel_find(host_function) ? __cudaGetKernel(kernel, host_function)
                                               : cudaErrorInvalidDeviceFunction);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *host_function)
{
    return cudaGetKernel((cudaKernel_t *)function, host_function);
}

static bool within(dim3 size, uint32_t x, uint32_t y, uint32_t z)
{
    return size.x - 1 < x && size.y - 1 < y && size.z - 1 < z;
}

static cudaError_t check_shape(const struct kernel *kernel,
                               const struct cudaKernelNodeParams *shape, bool cooperative)
{
    dim3 grid = shape->gridDim, block = shape->blockDim;
    uint32_t threads = block.x * block.y * block.z;
    if (!within(grid, INT32_MAX, 65535, 65535) || !within(block, MAX_THREADS, MAX_THREADS, 64) ||
        threads > MAX_THREADS)
        return cudaErrorInvalidConfiguration;
    if (threads > function_thread_limit(kernel) ||
        shape->sharedMemBytes > function_shared_limit(kernel))
        return cudaErrorInvalidValue;
    if (cooperative &&
        (uint64_t)grid.x * grid.y * grid.z >
            MULTIPROCESSORS * function_occupancy(kernel, threads, shape->sharedMemBytes))
        return cudaErrorCooperativeLaunchTooLarge;
    return cudaSuccess;
}

cudaError_t work_of_kernel(struct work *work, const struct cudaKernelNodeParams *shape,
                           bool cooperative)
{
    struct kernel *kernel;
    TRY(function_load(shape->func, &kernel));
    cudaError_t status = check_shape(kernel, shape, cooperative);
    dim3 grid = shape->gridDim, block = shape->blockDim;
    if (status != cudaSuccess) {
        report_host_fault(
            KIND_LAUNCH_FAILURE, kernel->bare_name,
            "it cannot be launched%s with (%u,%u,%u) blocks of (%u,%u,%u) threads and "
            "%u bytes of dynamic shared memory",
            cooperative ? " cooperatively" : "", grid.x, grid.y, grid.z, block.x, block.y, block.z,
            shape->sharedMemBytes);
        return status;
    }
    if (shape->extra)
        return api_refuse("cudaGraphAddKernelNode with arguments in `extra`");
    *work =
        (struct work){cudaGraphNodeTypeKernel, current_device,
                      .kernel = {.shape = *shape, .loaded = kernel, .cooperative = cooperative}};
    return shape->kernelParams || !kernel->function->parameter_count ? cudaSuccess
                                                                     : cudaErrorInvalidValue;
}

// Most attributes are hints, and a cluster of one block is no cluster.
static cudaError_t read_attribute(const cudaLaunchAttribute *attribute, bool *cooperative)
{
    switch (attribute->id) {
    case cudaLaunchAttributeCooperative:
        *cooperative = attribute->val.cooperative;
        return cudaSuccess;
    case cudaLaunchAttributeClusterDimension:
        return (attribute->val.clusterDim.x | attribute->val.clusterDim.y |
                attribute->val.clusterDim.z) <= 1
                   ? cudaSuccess
                   : api_refuse("cudaLaunchKernelExC with clusters");
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeMemSyncDomainMap:
        return cudaSuccess;
    default:
        return api_refuse("cudaLaunchKernelExC with attributes for events, clusters or graphs");
    }
}

static cudaError_t launch(const cudaLaunchConfig_t *configuration, const void *host_function,
                          void **arguments)
{
    bool cooperative = false;
    for (unsigned i = 0; i < configuration->numAttrs; i++)
        TRY(read_attribute(&configuration->attrs[i], &cooperative));
    struct cudaKernelNodeParams shape = {
        .func = (void *)host_function,
        .gridDim = configuration->gridDim,
        .blockDim = configuration->blockDim,
        .sharedMemBytes = (unsigned)MIN(configuration->dynamicSmemBytes, UINT32_MAX),
        .kernelParams = arguments};
    struct work work;
    TRY(work_of_kernel(&work, &shape, cooperative));
    cudaStream_t stream;
    cudaError_t status = stream_open(configuration->stream, &stream);
    if (status == cudaSuccess)
        status = stream->device == current_device ? stream_submit(stream, work)
                                                  : cudaErrorInvalidResourceHandle;
    if (status == cudaErrorInvalidResourceHandle)
        report_host_fault(KIND_LAUNCH_FAILURE, work.kernel.loaded->bare_name,
                          "its stream has been destroyed, or is another device's");
    return status;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *configuration, const void *function,
                                void **arguments)
{
    return API_CALL(configuration ? launch(configuration, function, arguments)
                                  : cudaErrorInvalidValue);
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared, cudaStream_t stream)
{
    cudaLaunchAttribute together = {.id = cudaLaunchAttributeCooperative, .val.cooperative = true};
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream, &together, 1},
                               function, arguments);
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
