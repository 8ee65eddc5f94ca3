// The calls on events.
#include "vgpu/api/capture.h"
#include "vgpu/api/handles.h"
#include "vgpu/api/ordering.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/pooling.h"
#include "vgpu/checks/unrecorded.h"

#include <stdlib.h>

// Runs `work` if the handle is good.
#define WITH_EVENT(event, work) (event_is_good(event) ? (work) : cudaErrorInvalidResourceHandle)

static uint64_t eras[MAX_DEVICES];

bool event_is_good(cudaEvent_t event)
{
    return handle_is(HANDLE_EVENT, event) && event->era == eras[event->device];
}

void events_invalidate(int index)
{
    eras[index]++;
}

static cudaError_t create(cudaEvent_t *event, unsigned flags)
{
    unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    if (flags & ~known || (flags & cudaEventInterprocess && !(flags & cudaEventDisableTiming)))
        return cudaErrorInvalidValue;
    pooling_see_event();
    struct CUevent_st fresh = {.device = current_device,
                               .era = eras[current_device],
                               .flags = flags,
                               .recorded.device = current_device};
    TRY(API_RESULT(event, handle_create(HANDLE_EVENT, &fresh, sizeof fresh)));
    leaks_give(GIVER_EVENT, (uintptr_t)*event, 0, current_device);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return API_CALL(create(event, flags));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

static cudaError_t destroy(cudaEvent_t event)
{
    unrecorded_close(event);
    leaks_take_back((uintptr_t)event);
    stream_clock_free(&event->clock);
    free(event->frontier.items);
    handle_destroy(HANDLE_EVENT, event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return API_RELEASE(WITH_EVENT(event, destroy(event)));
}

static cudaError_t record(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    TRY(stream_open(stream, &stream));
    if (flags > cudaEventRecordExternal)
        return cudaErrorInvalidValue;
    if (event->device != stream->device)
        return cudaErrorInvalidResourceHandle;
    if (flags && !stream->capture)
        return cudaErrorIllegalState;
    if (flags || !stream->capture)
        return stream_submit(
            stream, (struct work){cudaGraphNodeTypeEventRecord, stream->device, .event = event});
    capture_record(stream, event);
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return API_CALL(WITH_EVENT(event, record(event, stream, flags)));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

static cudaError_t make_wait(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    TRY(stream_open(stream, &stream));
    if (flags > cudaEventWaitExternal)
        return cudaErrorInvalidValue;
    if (flags && !stream->capture)
        return cudaErrorIllegalState;
    if (!flags && (stream->capture || event->capture))
        return capture_wait(stream, event);
    return stream_submit(stream,
                         (struct work){cudaGraphNodeTypeWaitEvent, stream->device, .event = event});
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return API_CALL(WITH_EVENT(event, make_wait(stream, event, flags)));
}

static cudaError_t await(cudaEvent_t event, enum patience patience)
{
    TRY(capture_check_event(event));
    if (patience == WAIT)
        ordering_await_event(event);
    return scheduler_await_event(event, patience);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return API_QUERY(WITH_EVENT(event, await(event, QUERY)));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return API_QUERY(WITH_EVENT(event, await(event, WAIT)));
}

// A chip might well have passed both by now, so this waits where it could say "not ready".
static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    TRY(capture_check_event(start));
    TRY(capture_check_event(end));
    if (!start->recorded.ticket || !end->recorded.ticket || start->device != end->device ||
        (start->flags | end->flags) & cudaEventDisableTiming)
        return cudaErrorInvalidResourceHandle;
    TRY(scheduler_await_event(start, WAIT));
    TRY(WITH_EVENT(end, scheduler_await_event(end, WAIT)));
    return WITH_EVENT(
        start, WITH_EVENT(end, API_RESULT(milliseconds,
                                          (float)(int64_t)(end->nanoseconds - start->nanoseconds) *
                                              1e-6F)));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return API_CALL(WITH_EVENT(start, WITH_EVENT(end, elapsed_time(milliseconds, start, end))));
}
