// The calls on streams.
#include "vgpu/api/capture.h"
#include "vgpu/checks/leaks.h"

static cudaError_t create(cudaStream_t *stream, unsigned flags, int priority)
{
    if (flags > cudaStreamNonBlocking)
        return cudaErrorInvalidValue;
    TRY(API_RESULT(stream, stream_create(flags, priority < 0 ? -1 : 0)));
    leaks_give(GIVER_STREAM, (uintptr_t)*stream, 0, current_device);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return API_CALL(create(stream, flags, priority));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

static cudaError_t destroy(cudaStream_t stream)
{
    if (stream->implicit)
        return cudaErrorInvalidResourceHandle;
    leaks_take_back((uintptr_t)stream);
    capture_leave(stream);
    stream_destroy(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return API_RELEASE(WITH_STREAM(stream, destroy(stream_find(stream))));
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(flags, stream_find(stream)->flags)));
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(priority, stream_find(stream)->priority)));
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(id, stream_find(stream)->number)));
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *index)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(index, stream_find(stream)->device)));
}

static cudaError_t get_attribute(const struct CUstream_st *stream, cudaStreamAttrID id,
                                 cudaStreamAttrValue *value)
{
    if (id == cudaStreamAttributeAccessPolicyWindow)
        return API_RESULT(value, (cudaStreamAttrValue){.accessPolicyWindow = stream->window});
    if (id == cudaStreamAttributeSynchronizationPolicy)
        return API_RESULT(value, (cudaStreamAttrValue){.syncPolicy = stream->policy});
    if (id == cudaStreamAttributePriority)
        return API_RESULT(value, (cudaStreamAttrValue){.priority = stream->priority});
    return api_refuse("cudaStreamGetAttribute for attributes of launches");
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   cudaStreamAttrValue *value)
{
    return API_CALL(WITH_STREAM(stream, get_attribute(stream_find(stream), id, value)));
}

static cudaError_t set_attribute(cudaStream_t stream, cudaStreamAttrID id,
                                 const cudaStreamAttrValue *value)
{
    if (!value)
        return cudaErrorInvalidValue;
    if (id == cudaStreamAttributeAccessPolicyWindow)
        stream->window = value->accessPolicyWindow;
    else if (id == cudaStreamAttributeSynchronizationPolicy)
        stream->policy = value->syncPolicy;
    else if (id == cudaStreamAttributePriority)
        stream->priority = value->priority < 0 ? -1 : 0;
    else
        return api_refuse("cudaStreamSetAttribute for attributes of launches");
    return cudaSuccess;
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   const cudaStreamAttrValue *value)
{
    return API_CALL(WITH_STREAM(stream, set_attribute(stream_find(stream), id, value)));
}

static cudaError_t copy_attributes(cudaStream_t to, const struct CUstream_st *from)
{
    to->window = from->window;
    to->policy = from->policy;
    to->priority = from->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from)
{
    return API_CALL(
        WITH_STREAM(to, WITH_STREAM(from, copy_attributes(stream_find(to), stream_find(from)))));
}

static cudaError_t await(cudaStream_t stream, enum patience patience)
{
    TRY(stream_open_uncaptured(stream, &stream));
    return scheduler_await_stream(stream, patience);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return API_QUERY(await(stream, WAIT));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return API_QUERY(await(stream, QUERY));
}

static cudaError_t queue_host_work(struct work work)
{
    cudaStream_t stream;
    if (!work.host.function && !work.host.callback)
        return cudaErrorInvalidValue;
    TRY((work.host.callback ? stream_open_uncaptured : stream_open)(work.host.stream, &stream));
    work.type = cudaGraphNodeTypeHost;
    work.device = stream->device;
    return stream_submit(stream, work);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument)
{
    struct work work = {.host = {.function = function, .stream = stream, .argument = argument}};
    return API_CALL(queue_host_work(work));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *argument, unsigned flags)
{
    struct work work = {.host = {.callback = callback, .stream = stream, .argument = argument}};
    return API_CALL(flags ? cudaErrorInvalidValue : queue_host_work(work));
}
