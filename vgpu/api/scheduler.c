#include "vgpu/api/scheduler.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define NANOSECONDS_PER_WORK 1000

// The legacy default stream heads the list, and the others follow as they were made.
static struct CUstream_st legacy = {.number = 1};
static uint64_t stream_count = 1, ticket_count, turn;
static size_t host_work_count;

cudaStream_t stream_create(unsigned flags, int priority)
{
    cudaStream_t last = &legacy;
    while (last->next)
        last = last->next;
    struct CUstream_st stream = {.number = ++stream_count, .flags = flags, .priority = priority};
    return last->next = memory_copy(&stream, sizeof stream);
}

static void free_if_done(cudaStream_t stream)
{
    if (!stream->destroyed || stream->first)
        return;
    assert(stream != &legacy);
    cudaStream_t before = &legacy;
    while (before->next != stream)
        before = before->next;
    before->next = stream->next;
    free(stream);
}

void stream_destroy(cudaStream_t stream)
{
    stream->destroyed = true;
    free_if_done(stream);
}

cudaStream_t stream_find(cudaStream_t handle)
{
    static _Thread_local cudaStream_t per_thread;
    if (!handle || handle == cudaStreamLegacy)
        return &legacy;
    if (handle == cudaStreamPerThread)
        return per_thread = per_thread ? per_thread : stream_create(cudaStreamDefault, 0);
    cudaStream_t stream = legacy.next;
    while (stream && (stream != handle || stream->destroyed))
        stream = stream->next;
    return stream;
}

struct mark stream_queue(cudaStream_t stream, struct work work)
{
    work.ticket = ++ticket_count;
    struct work *queued = memory_copy(&work, sizeof work);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    host_work_count += work.kind == WORK_HOST;
    return (struct mark){stream->number, work.ticket};
}

struct mark stream_end(cudaStream_t stream)
{
    return (struct mark){stream->number, ticket_count};
}

static bool is_behind(const struct CUstream_st *stream, uint64_t ticket)
{
    return stream->first && stream->first->ticket <= ticket;
}

// The legacy stream and the blocking streams wait for each other's earlier work.
static bool legacy_is_behind(uint64_t ticket)
{
    for (cudaStream_t stream = &legacy; stream; stream = stream->next)
        if (!(stream->flags & cudaStreamNonBlocking) && is_behind(stream, ticket))
            return true;
    return false;
}

bool mark_is_passed(struct mark mark)
{
    if (mark.stream == legacy.number)
        return !legacy_is_behind(mark.ticket);
    cudaStream_t stream = &legacy;
    while (stream && stream->number != mark.stream)
        stream = stream->next;
    return !stream || !is_behind(stream, mark.ticket);
}

static bool is_ready(const struct CUstream_st *stream)
{
    const struct work *work = stream->first;
    if (!work || work->running || (work->kind == WORK_WAIT && !mark_is_passed(work->awaited)))
        return false;
    if (stream == &legacy)
        return !legacy_is_behind(work->ticket - 1);
    return stream->flags & cudaStreamNonBlocking || !is_behind(&legacy, work->ticket);
}

static void drop_first(cudaStream_t stream)
{
    struct work *work = stream->first;
    stream->first = work->next;
    if (work->kind == WORK_KERNEL)
        grid_destroy(work->grid);
    else if (work->kind == WORK_COPY)
        free(work->memory.staging);
    host_work_count -= work->kind == WORK_HOST;
    free(work);
}

struct host_call {
    const struct work *work;
    cudaError_t status;
};

static void call_host(void *argument)
{
    const struct host_call *call = argument;
    const struct work *work = call->work;
    if (work->host.callback)
        work->host.callback(work->host.stream, call->status, work->host.argument);
    else if (call->status == cudaSuccess)
        work->host.function(work->host.argument);
}

// False if there is more of it to do. A failed device does nothing but call the host back.
static bool perform(struct work *work)
{
    device.nanoseconds += NANOSECONDS_PER_WORK;
    if (work->kind == WORK_HOST) {
        work->running = true;
        api_call_unlocked(call_host, &(struct host_call){work, api_sticky_error()});
        api_notify();
    } else if (device.failed) {
        return true;
    } else if (work->kind == WORK_KERNEL) {
        return grid_run(work->grid);
    } else if (work->kind == WORK_COPY) {
        memmove(work->memory.to, work->memory.from, work->memory.size);
    } else if (work->kind == WORK_FILL) {
        memset(work->memory.to, work->memory.byte, work->memory.size);
    } else if (work->kind == WORK_RECORD && work->event) {
        work->event->nanoseconds = device.nanoseconds;
    }
    return true;
}

bool scheduler_step(void)
{
    uint32_t ready = 0;
    for (cudaStream_t stream = &legacy; stream; stream = stream->next)
        ready += is_ready(stream);
    if (!ready)
        return false;
    uint64_t choice = (turn++ + device_choose(ready)) % ready;
    cudaStream_t stream = &legacy;
    while (!is_ready(stream) || choice--) {
        stream = stream->next;
        assert(stream);
    }
    if (perform(stream->first)) {
        drop_first(stream);
        free_if_done(stream);
    }
    return true;
}

// If nothing can run, another thread is inside a host function.
static void step_or_wait(void)
{
    if (!scheduler_step())
        api_wait();
}

cudaError_t scheduler_run_to(struct mark mark)
{
    while (!mark_is_passed(mark))
        step_or_wait();
    return api_sticky_error();
}

static bool any_is_behind(uint64_t ticket)
{
    cudaStream_t stream = &legacy;
    while (stream && !is_behind(stream, ticket))
        stream = stream->next;
    return stream;
}

cudaError_t scheduler_drain(void)
{
    for (uint64_t ticket = ticket_count; any_is_behind(ticket);)
        step_or_wait();
    return device.failed ? api_sticky_error() : cudaSuccess;
}

bool scheduler_owes_host(void)
{
    return host_work_count;
}

void scheduler_forget(const struct CUevent_st *event)
{
    for (cudaStream_t stream = &legacy; stream; stream = stream->next)
        for (struct work *work = stream->first; work; work = work->next)
            if (work->kind == WORK_RECORD && work->event == event)
                work->event = NULL;
}

void scheduler_restart(void)
{
    for (cudaStream_t stream = &legacy, next; stream; stream = next) {
        while (stream->first && stream->first->running)
            api_wait();
        while (stream->first)
            drop_first(stream);
        next = stream->next;
        free_if_done(stream);
    }
    turn = 0;
}
