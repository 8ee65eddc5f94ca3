#include "vgpu/api/scheduler.h"

#include "core/memory.h"
#include "vgpu/api/following.h"
#include "vgpu/api/injected.h"
#include "vgpu/api/lock.h"
#include "vgpu/api/ordering.h"
#include "vgpu/api/pump.h"
#include "vgpu/device/strikes.h"

#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#define NANOSECONDS_PER_WORK 1000

// A stream that has run dry draws another pace one time in this many.
#define PACE_STEADINESS 16

// What a wait is for: a mark, or all of some devices' work up to the mark's ticket.
struct goal {
    struct mark mark;
    uint32_t devices;
};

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
    stream_clock_free(&stream->clock);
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
    work.tag = following_tag(&work);
    work.ticket = ++ticket_count;
    work.begun = false;
    work.next = NULL;
    if (schedule_shuffles(device.environment.schedule_seed) && !stream->first &&
        (!stream->pace || !device_choose(PACE_STEADINESS)))
        stream->pace = PACE_EAGER + device_choose(PACE_LAZY);
    ordering_place(stream, &work);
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

static bool mark_is_passed(struct mark mark)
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
    ordering_dispose(work);
    work_dispose(work);
    free(work);
}

void scheduler_finish(cudaStream_t stream)
{
    ordering_finish(stream->first);
    drop_first(stream);
    free_if_done(stream);
}

static bool may_run(const struct CUstream_st *stream)
{
    return is_ready(stream) && !injected_holds_back(stream, is_ready);
}

static void need_mark(struct mark mark);

// Flags a stream, and those that its first work waits for.
static void need(cudaStream_t stream, uint64_t ticket)
{
    if (!is_behind(stream, ticket) || stream->needed)
        return;
    const struct work *work = stream->first;
    stream->needed = true;
    if (work->type == cudaGraphNodeTypeWaitEvent)
        need_mark(work->awaited);
    if (stream->legacy)
        need_mark((struct mark){stream->number, work->ticket, stream->device});
    else if (!(stream->flags & cudaStreamNonBlocking))
        need(legacy_streams[stream->device], work->ticket);
}

static void need_mark(struct mark mark)
{
    const struct CUstream_st *legacy = legacy_streams[mark.device];
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (stream->number == mark.stream ||
            (legacy && legacy->number == mark.stream && stream->device == mark.device &&
             !(stream->flags & cudaStreamNonBlocking)))
            need(stream, mark.ticket);
}

static void find_needed(struct goal goal)
{
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        stream->needed = false;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (goal.devices >> stream->device & 1)
            need(stream, goal.mark.ticket);
    need_mark(goal.mark);
}

// Of the streams that are ready, those of the lowest rank go first.
static unsigned rank_by_pace(const struct CUstream_st *stream)
{
    return stream->pace + (stream->pace == PACE_LAZY && !stream->needed);
}

static unsigned rank_alike(const struct CUstream_st *stream)
{
    (void)stream;
    return 0;
}

static cudaStream_t draw_stream(unsigned (*rank_of)(const struct CUstream_st *))
{
    unsigned best = UINT_MAX;
    uint32_t count = 0;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (may_run(stream) && rank_of(stream) <= best) {
            count = rank_of(stream) == best ? count + 1 : 1;
            best = rank_of(stream);
        }
    assert(count > 0);
    uint64_t choice = (turn++ + device_choose(count)) % count;
    cudaStream_t stream = &streams;
    while (!may_run(stream) || rank_of(stream) != best || choice--) {
        stream = stream->next;
        assert(stream);
    }
    return stream;
}

// NULL if none is ready. Programs count on a chip doing work about in the order it was queued, so
// without a seed the oldest comes first. Beside a kernel that lasts all streams take turns, since
// it may be waiting for any of them.
static cudaStream_t choose_stream(struct goal goal)
{
    cudaStream_t oldest = NULL;
    bool lasts = false;
    for (cudaStream_t stream = &streams; stream; stream = stream->next) {
        if (!may_run(stream))
            continue;
        lasts |= stream->first->begun;
        oldest = oldest && oldest->first->ticket < stream->first->ticket ? oldest : stream;
    }
    if (!oldest)
        return NULL;
    if (!schedule_shuffles(device.environment.schedule_seed))
        return oldest->first->begun ? draw_stream(rank_alike) : oldest;
    find_needed(goal);
    return draw_stream(lasts ? rank_alike : rank_by_pace);
}

static bool perform(struct work *work)
{
    strikes_begin_work(work->strikes);
    bool done = following_perform(work);
    strikes_end_work();
    return done;
}

static bool step(cudaStream_t stream)
{
    if (!stream)
        return false;
    if (!stream->first->begun)
        ordering_begin(stream->first);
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
    return step(choose_stream((struct goal){0}));
}

bool scheduler_step_if(bool (*is_wanted)(const struct CUstream_st *stream))
{
    cudaStream_t stream = &streams;
    while (stream && !(is_ready(stream) && is_wanted(stream)))
        stream = stream->next;
    return step(stream);
}

// A kernel gets one turn here, since it may be waiting for what the host does next.
static bool is_eager(const struct CUstream_st *stream)
{
    return stream->pace == PACE_EAGER && !stream->first->begun && !injected_delays(stream->first);
}

void scheduler_run_ahead(void)
{
    if (schedule_shuffles(device.environment.schedule_seed) && !pump_is_in_host_function())
        while (scheduler_step_if(is_eager))
            continue;
}

static bool is_reached(struct goal goal)
{
    for (cudaStream_t stream = &streams; stream && goal.devices; stream = stream->next)
        if (goal.devices >> stream->device & 1 && is_behind(stream, goal.mark.ticket))
            return false;
    return mark_is_passed(goal.mark);
}

// If nothing can run, a host function is being called.
static cudaError_t reach(struct goal goal)
{
    while (!is_reached(goal)) {
        if (pump_is_in_host_function())
            return cudaErrorNotPermitted;
        is_waiting = true;
        if (!step(choose_stream(goal)))
            lock_wait(LOCK_NO_TIME_LIMIT);
        is_waiting = false;
    }
    return cudaSuccess;
}

// `covered` is the work that the host then knows to be over, and is released.
static cudaError_t await(struct goal goal, struct stream_clock covered, enum patience patience)
{
    cudaError_t status = cudaSuccess;
    if (patience == WAIT) {
        ordering_expect(&covered);
        status = reach(goal);
        ordering_expect(NULL);
    } else if (!is_reached(goal)) {
        step(choose_stream(goal));
        status = is_reached(goal) ? cudaSuccess : cudaErrorNotReady;
    }
    if (status == cudaSuccess)
        ordering_learn(&covered);
    stream_clock_free(&covered);
    if (status != cudaErrorNotPermitted && device.gpus[goal.mark.device].failed)
        return api_error_of(goal.mark.device);
    return status;
}

static cudaError_t await_mark(struct mark mark, struct stream_clock covered, enum patience patience)
{
    cudaError_t status = await((struct goal){.mark = mark}, covered, patience);
    return status == cudaSuccess ? api_error_of(mark.device) : status;
}

cudaError_t scheduler_await_stream(cudaStream_t stream, enum patience patience)
{
    return await_mark(stream_end(stream), ordering_end_of_stream(stream), patience);
}

cudaError_t scheduler_await_event(cudaEvent_t event, enum patience patience)
{
    return await_mark(event->recorded, stream_clock_copy(&event->clock), patience);
}

cudaError_t scheduler_run_to(struct mark mark)
{
    return await_mark(mark, (struct stream_clock){0}, WAIT);
}

static struct goal end_of(uint32_t devices, int reporting)
{
    return (struct goal){{.ticket = ticket_count, .device = reporting}, devices};
}

cudaError_t scheduler_catch_up(uint32_t devices)
{
    return await(end_of(devices, current_device), (struct stream_clock){0}, WAIT);
}

cudaError_t scheduler_drain_device(int index)
{
    return await(end_of(1U << index, index), ordering_end_of_devices(1U << index), WAIT);
}

cudaError_t scheduler_drain(void)
{
    return await(end_of(ALL_DEVICES, current_device), ordering_end_of_devices(ALL_DEVICES), WAIT);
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
        stream->pace = PACE_UNDRAWN;
        next = stream->next;
        free_if_done(stream);
    }
    ordering_restart();
    turn = 0;
}
