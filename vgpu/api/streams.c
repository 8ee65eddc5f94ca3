// The calls on streams and events.
#include "vgpu/api/scheduler.h"

#include "core/memory.h"

#include <stdlib.h>

static cudaEvent_t events;

// Each runs `work` if the handle is good.
#define WITH_STREAM(handle, work) (stream_find(handle) ? (work) : cudaErrorInvalidResourceHandle)
#define WITH_EVENT(event, work) (*link_to(event) ? (work) : cudaErrorInvalidResourceHandle)

static cudaEvent_t *link_to(cudaEvent_t event)
{
    cudaEvent_t *link = &events;
    while (*link && *link != event)
        link = &(*link)->next;
    return link;
}

static cudaError_t queue(cudaStream_t handle, struct work work)
{
    return WITH_STREAM(handle, (stream_queue(stream_find(handle), work), cudaSuccess));
}

// A program that polls must see progress.
static cudaError_t query(struct mark mark)
{
    if (!mark_is_passed(mark))
        scheduler_step();
    return api_unless_failed(mark_is_passed(mark) ? cudaSuccess : cudaErrorNotReady);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return API_CALL(flags > cudaStreamNonBlocking
                        ? cudaErrorInvalidValue
                        : API_RESULT(stream, stream_create(flags, priority < 0 ? -1 : 0)));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return API_RELEASE(stream && stream_find(stream) == stream
                           ? (stream_destroy(stream), cudaSuccess)
                           : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(flags, stream_find(stream)->flags)));
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    return API_CALL(WITH_STREAM(stream, API_RESULT(priority, stream_find(stream)->priority)));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return API_RELEASE(WITH_STREAM(stream, scheduler_run_to(stream_end(stream_find(stream)))));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return API_CALL(WITH_STREAM(stream, query(stream_end(stream_find(stream)))));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return API_RELEASE(scheduler_drain());
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return API_CALL(
        flags ? cudaErrorInvalidValue
              : WITH_EVENT(event,
                           queue(stream, (struct work){WORK_WAIT, .awaited = event->recorded})));
}

static cudaError_t queue_host_work(struct work work)
{
    if (!work.host.function && !work.host.callback)
        return cudaErrorInvalidValue;
    api_start_pump();
    return queue(work.host.stream, work);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *argument)
{
    struct work work = {WORK_HOST,
                        .host = {.function = function, .stream = stream, .argument = argument}};
    return API_CALL(queue_host_work(work));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *argument, unsigned flags)
{
    struct work work = {WORK_HOST,
                        .host = {.callback = callback, .stream = stream, .argument = argument}};
    return API_CALL(flags ? cudaErrorInvalidValue : queue_host_work(work));
}

static cudaEvent_t create_event(unsigned flags)
{
    return events =
               memory_copy(&(struct CUevent_st){.next = events, .flags = flags}, sizeof *events);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    return API_CALL(flags & ~known ? cudaErrorInvalidValue
                                   : API_RESULT(event, create_event(flags)));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

static cudaError_t destroy_event(cudaEvent_t event)
{
    *link_to(event) = event->next;
    scheduler_forget(event);
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return API_RELEASE(WITH_EVENT(event, destroy_event(event)));
}

static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream)
{
    if (!mark_is_passed(event->recorded))
        scheduler_forget(event);
    event->recorded = stream_queue(stream, (struct work){WORK_RECORD, .event = event});
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return API_CALL(
        WITH_STREAM(stream, WITH_EVENT(event, record_event(event, stream_find(stream)))));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return API_CALL(WITH_EVENT(event, query(event->recorded)));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return API_RELEASE(WITH_EVENT(event, scheduler_run_to(event->recorded)));
}

// A chip might well have passed both by now, so this waits where it could say "not ready".
static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    if (!start->recorded.ticket || !end->recorded.ticket ||
        (start->flags | end->flags) & cudaEventDisableTiming)
        return cudaErrorInvalidResourceHandle;
    scheduler_run_to(start->recorded);
    scheduler_run_to(end->recorded);
    return api_unless_failed(
        API_RESULT(milliseconds, (float)(int64_t)(end->nanoseconds - start->nanoseconds) * 1e-6F));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return API_CALL(WITH_EVENT(start, WITH_EVENT(end, elapsed_time(milliseconds, start, end))));
}
