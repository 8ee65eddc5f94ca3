// Streams and events.
#include "vgpu/driver/contexts.h"

#include "vgpu/api/scheduler.h"
#include "vgpu/driver/possessions.h"

// 0 if it is no stream.
static uint64_t stamp_of(CUstream stream)
{
    api_enter();
    uint64_t stamp = stream_find(stream) ? stream_find(stream)->number + 1 : 0;
    api_leave(cudaSuccess);
    return stamp;
}

static void release(void *stream, uint64_t stamp)
{
    if (stamp_of(stream) == stamp)
        cudaStreamDestroy(stream);
}

static cudaError_t create(CUstream *stream, unsigned flags, int priority)
{
    cudaError_t status = cudaStreamCreateWithPriority(stream, flags, priority);
    if (status == cudaSuccess)
        possession_add(context_current(), *stream, stamp_of(*stream), release);
    return status;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    return DRIVER_CALL(create(stream, flags, priority));
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    return DRIVER_QUERY((possession_remove(stream), cudaStreamDestroy(stream)));
}

DEFINE_ALIAS(cuStreamDestroy, cuStreamDestroy_v2)

static cudaError_t find_context(CUstream stream, CUcontext *context)
{
    int index;
    if (is_default_stream(stream))
        return API_RESULT(context, context_current());
    return cudaStreamGetDevice(stream, &index)
               ?: API_RESULT(context,
                             possession_owner(stream, stamp_of(stream)) ?: context_primary(index));
}

DEFINE_STREAMED(cuStreamGetCtx, (CUstream stream, CUcontext *context),
                find_context(stream, context))
DEFINE_STREAMED(cuStreamGetCtx_v2, (CUstream stream, CUcontext *context, CUgreenCtx *green),
                ((void)API_RESULT(green, NULL), find_context(stream, context)))
DEFINE_STREAMED(cuStreamGetDevice, (CUstream stream, CUdevice *index),
                cudaStreamGetDevice(stream, index))
DEFINE_STREAMED(cuStreamGetFlags, (CUstream stream, unsigned *flags),
                cudaStreamGetFlags(stream, flags))
DEFINE_STREAMED(cuStreamGetId, (CUstream stream, unsigned long long *id),
                cudaStreamGetId(stream, id))
DEFINE_STREAMED(cuStreamGetPriority, (CUstream stream, int *priority),
                cudaStreamGetPriority(stream, priority))
DEFINE_STREAMED(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
                cudaStreamIsCapturing(stream, (enum cudaStreamCaptureStatus *)status))
DEFINE_STREAMED(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
DEFINE_STREAMED(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
DEFINE_STREAMED(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
                cudaStreamWaitEvent(stream, event, flags))
DEFINE_STREAMED(cuStreamAddCallback,
                (CUstream stream, CUstreamCallback callback, void *argument, unsigned flags),
                cudaStreamAddCallback(stream, (cudaStreamCallback_t)callback, argument, flags))
DEFINE_STREAMED(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *argument),
                cudaLaunchHostFunc(stream, function, argument))
DEFINE_STREAMED(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
DEFINE_STREAMED(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
                cudaEventRecordWithFlags(event, stream, flags))

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    return DRIVER_QUERY(cudaThreadExchangeStreamCaptureMode((enum cudaStreamCaptureMode *)mode));
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    return DRIVER_CALL(cudaEventCreateWithFlags(event, flags));
}

CUresult cuEventDestroy_v2(CUevent event)
{
    return DRIVER_QUERY(cudaEventDestroy(event));
}

CUresult cuEventQuery(CUevent event)
{
    return DRIVER_QUERY(cudaEventQuery(event));
}

CUresult cuEventSynchronize(CUevent event)
{
    return DRIVER_QUERY(cudaEventSynchronize(event));
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    return DRIVER_QUERY(cudaEventElapsedTime(milliseconds, start, end));
}

DEFINE_ALIAS(cuEventDestroy, cuEventDestroy_v2)
DEFINE_ALIAS(cuEventElapsedTime, cuEventElapsedTime_v2)

// Graphs can be captured and launched. Building one node by node takes the runtime.

DEFINE_STREAMED(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode),
                cudaStreamBeginCapture(stream, (enum cudaStreamCaptureMode)mode))
DEFINE_STREAMED(cuStreamEndCapture, (CUstream stream, CUgraph *graph),
                cudaStreamEndCapture(stream, graph))
DEFINE_STREAMED(cuGraphLaunch, (CUgraphExec executable, CUstream stream),
                cudaGraphLaunch(executable, stream))

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    return DRIVER_CALL(cudaGraphInstantiateWithFlags(executable, graph, flags));
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    return DRIVER_QUERY(cudaGraphExecDestroy(executable));
}

CUresult cuGraphDestroy(CUgraph graph)
{
    return DRIVER_QUERY(cudaGraphDestroy(graph));
}
