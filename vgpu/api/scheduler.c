#include "vgpu/api/scheduler.h"

#include "core/memory.h"
#include "vgpu/api/injected.h"
#include "vgpu/api/lock.h"
#include "vgpu/api/pump.h"
#include "vgpu/device/strikes.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#define NANOSECONDS_PER_WORK 1000

struct CUstream_st streams = {
    .number = 1, .legacy = true, .implicit = true, .policy = cudaSyncPolicyAuto};

static cudaStream_t legacy_streams[MAX_DEVICES] = {&streams};
static _Thread_local cudaStream_t own_streams[MAX_DEVICES];
static uint64_t stream_count = 1, ticket_count, turn;
static size_t host_work_count;
static _Thread_local bool is_waiting;

cudaStream_t stream_create(unsigned flags, int priority)
{
    cudaStream_t last = &streams;
    while (last->next)
        last = last->next;
    struct CUstream_st stream = {.number = ++stream_count,
                                 .device = current_device,
                                 .flags = flags,
                                 .priority = priority,
                                 .policy = cudaSyncPolicyAuto};
    return last->next = memory_copy(&stream, sizeof stream);
}

static void free_if_done(cudaStream_t stream)
{
    if (!stream->destroyed || stream->first)
        return;
    assert(stream != &streams);
    cudaStream_t before = &streams;
    while (before->next != stream)
        before = before->next;
    before->next = stream->next;
    free(stream->frontier.items);
    free(stream);
}

void stream_destroy(cudaStream_t stream)
{
    stream->destroyed = true;
    free_if_done(stream);
}

static void end_thread(void *unused)
{
    (void)unused;
    lock_take();
    for (int i = 0; i < device.count; i++) {
        if (own_streams[i] && !own_streams[i]->capture)
            stream_destroy(own_streams[i]);
        own_streams[i] = NULL;
    }
    lock_release();
}

static cudaStream_t default_stream(bool legacy)
{
    static pthread_key_t key;
    static bool has_key;
    cudaStream_t *stream = &(legacy ? legacy_streams : own_streams)[current_device];
    if (*stream)
        return *stream;
    *stream = stream_create(cudaStreamDefault, 0);
    (*stream)->implicit = true;
    (*stream)->legacy = legacy;
    if (!legacy && (has_key = has_key || pthread_key_create(&key, end_thread) == 0))
        pthread_setspecific(key, stream);
    return *stream;
}

cudaStream_t stream_find(cudaStream_t handle)
{
    if (!handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread)
        return default_stream(handle ? handle == cudaStreamLegacy : !default_stream_is_per_thread);
    cudaStream_t stream = streams.next;
    while (stream && (stream != handle || stream->destroyed))
        stream = stream->next;
    return stream;
}

struct mark stream_queue(cudaStream_t stream, struct work work)
{
    work.ticket = ++ticket_count;
    work.begun = false;
    work.next = NULL;
    work_commit(&work, stream_end(stream));
    struct work *queued = memory_copy(&work, sizeof work);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    host_work_count += work.type == cudaGraphNodeTypeHost;
    pump_note_activity();
    if (host_work_count || memory_is_shared_with_host())
        pump_start();
    return stream_end(stream);
}

struct mark stream_end(cudaStream_t stream)
{
    return (struct mark){stream->number, ticket_count, stream->device};
}

static bool is_behind(const struct CUstream_st *stream, uint64_t ticket)
{
    return stream && stream->first && stream->first->ticket <= ticket;
}

// The legacy stream and the blocking streams of a device wait for each other's earlier work.
static bool legacy_is_behind(int index, uint64_t ticket)
{
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (stream->device == index && !(stream->flags & cudaStreamNonBlocking) &&
            is_behind(stream, ticket))
            return true;
    return false;
}

bool mark_is_passed(struct mark mark)
{
    cudaStream_t stream = &streams;
    while (stream && stream->number != mark.stream)
        stream = stream->next;
    return stream && stream->legacy ? !legacy_is_behind(stream->device, mark.ticket)
                                    : !is_behind(stream, mark.ticket);
}

static bool is_ready(const struct CUstream_st *stream)
{
    const struct work *work = stream->first;
    if (!work || (work->type == cudaGraphNodeTypeHost && pump_is_calling()) ||
        (work->type == cudaGraphNodeTypeWaitEvent && !mark_is_passed(work->awaited)))
        return false;
    if (stream->legacy)
        return !legacy_is_behind(stream->device, work->ticket - 1);
    return stream->flags & cudaStreamNonBlocking ||
           !is_behind(legacy_streams[stream->device], work->ticket);
}

static void drop_first(cudaStream_t stream)
{
    struct work *work = stream->first;
    stream->first = work->next;
    host_work_count -= work->type == cudaGraphNodeTypeHost;
    work_dispose(work);
    free(work);
}

void scheduler_finish(cudaStream_t stream)
{
    drop_first(stream);
    free_if_done(stream);
}

static bool may_run(const struct CUstream_st *stream)
{
    return is_ready(stream) && !injected_holds_back(stream, is_ready);
}

// NULL if none is ready. Programs count on a chip doing work about in the order it was queued, so
// without a seed the oldest comes first, and streams take turns only beside a kernel that lasts.
static cudaStream_t choose_stream(void)
{
    uint32_t ready = 0;
    cudaStream_t oldest = NULL;
    for (cudaStream_t stream = &streams; stream; stream = stream->next) {
        if (!may_run(stream))
            continue;
        ready++;
        oldest = oldest && oldest->first->ticket < stream->first->ticket ? oldest : stream;
    }
    if (!ready || (!schedule_shuffles(device.environment.schedule_seed) && !oldest->first->begun))
        return oldest;
    uint64_t choice = (turn++ + device_choose(ready)) % ready;
    cudaStream_t stream = &streams;
    while (!may_run(stream) || choice--) {
        stream = stream->next;
        assert(stream);
    }
    return stream;
}

static bool perform(struct work *work)
{
    strikes_begin_work(work->strikes);
    bool done = work_perform(work);
    strikes_end_work();
    return done;
}

static bool step(cudaStream_t stream)
{
    if (!stream)
        return false;
    stream->first->begun = true;
    pump_note_activity();
    device.nanoseconds += NANOSECONDS_PER_WORK;
    if (stream->first->type == cudaGraphNodeTypeHost)
        pump_call_host(stream);
    else if (perform(stream->first))
        scheduler_finish(stream);
    lock_yield();
    return true;
}

bool scheduler_step(void)
{
    return step(choose_stream());
}

bool scheduler_step_if(bool (*is_wanted)(const struct CUstream_st *stream))
{
    cudaStream_t stream = &streams;
    while (stream && !(is_ready(stream) && is_wanted(stream)))
        stream = stream->next;
    return step(stream);
}

// If nothing can run, a host function is being called.
static cudaError_t step_or_wait(void)
{
    if (pump_is_in_host_function())
        return cudaErrorNotPermitted;
    is_waiting = true;
    if (!scheduler_step())
        lock_wait(LOCK_NO_TIME_LIMIT);
    is_waiting = false;
    return cudaSuccess;
}

cudaError_t scheduler_run_to(struct mark mark)
{
    while (!mark_is_passed(mark))
        TRY(step_or_wait());
    return api_error_of(mark.device);
}

cudaError_t scheduler_query(struct mark mark)
{
    if (!mark_is_passed(mark))
        scheduler_step();
    TRY(api_error_of(mark.device));
    return mark_is_passed(mark) ? cudaSuccess : cudaErrorNotReady;
}

static bool any_is_behind(uint32_t devices, uint64_t ticket)
{
    cudaStream_t stream = &streams;
    while (stream && !(devices >> stream->device & 1 && is_behind(stream, ticket)))
        stream = stream->next;
    return stream;
}

static cudaError_t drain(uint32_t devices, int reporting)
{
    for (uint64_t ticket = ticket_count; any_is_behind(devices, ticket);)
        TRY(step_or_wait());
    return device.gpus[reporting].failed ? api_error_of(reporting) : cudaSuccess;
}

cudaError_t scheduler_drain_device(int index)
{
    return drain(1U << index, index);
}

cudaError_t scheduler_drain(void)
{
    return drain(UINT32_MAX, current_device);
}

uint32_t scheduler_count_lone_kernels(void)
{
    uint32_t count = 0;
    for (cudaStream_t stream = &streams; stream; stream = stream->next) {
        if (is_ready(stream) && stream->first->type != cudaGraphNodeTypeKernel)
            return 0;
        count += is_ready(stream);
    }
    return is_waiting && !pump_is_calling() && pump_program_has_one_thread() ? count : 0;
}

bool scheduler_owes_host(void)
{
    return host_work_count;
}

void scheduler_restart(void)
{
    while (pump_is_calling())
        lock_wait(LOCK_NO_TIME_LIMIT);
    for (cudaStream_t stream = &streams, next; stream; stream = next) {
        while (stream->first)
            drop_first(stream);
        next = stream->next;
        free_if_done(stream);
    }
    turn = 0;
}
