#include "vgpu/api/ordering.h"

#include "core/memory.h"
#include "vgpu/checks/copy_guard.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/stream_history.h"
#include "vgpu/checks/unrecorded.h"

#include <stdlib.h>

// Of queued work that can touch memory. Records and waits only pass clocks on.
struct standing {
    struct deed deed;
    struct stream_clock before;
    bool running; // a kernel that has begun and not finished
};

static struct {
    struct stream_clock all, blocking, legacy; // its streams; the blocking ones leave out the last
} devices[MAX_DEVICES];

static struct stream_clock host;  // what it knows to be over
static struct stream_clock tails; // the last of each chain
static uint64_t now;
static size_t pending, pending_in_chain[MAX_CHAINS];
static _Thread_local const struct stream_clock *expected;

static bool is_on(void)
{
    return check_is_on(device.checks, CHECK_STREAM_RACE);
}

static bool can_extend(const struct stream_clock *clock, uint32_t chain)
{
    return chain >= tails.width ||
           stream_clock_knows(clock, (struct moment){chain, tails.times[chain]});
}

// With no chain left, the work is taken to follow some that it does not, which can only hide a
// race.
static struct moment next_moment(cudaStream_t stream)
{
    if (!can_extend(&stream->clock, stream->chain))
        for (stream->chain = 0; !can_extend(&stream->clock, stream->chain);)
            stream->chain++;
    if (stream->chain == MAX_CHAINS) {
        history_report_limit("more streams are unordered than can be told apart");
        stream->chain--;
    }
    struct moment moment = {stream->chain, ++now};
    stream_clock_add(&stream->clock, moment);
    stream_clock_add(&tails, moment);
    return moment;
}

// The legacy stream and the blocking streams of a device wait for each other's earlier work.
static void enter(cudaStream_t stream)
{
    stream_clock_join(&stream->clock, &host);
    if (stream->legacy)
        stream_clock_join(&stream->clock, &devices[stream->device].blocking);
    else if (!(stream->flags & cudaStreamNonBlocking))
        stream_clock_join(&stream->clock, &devices[stream->device].legacy);
}

static void leave(const struct CUstream_st *stream)
{
    stream_clock_join(&devices[stream->device].all, &stream->clock);
    if (stream->legacy)
        stream_clock_join(&devices[stream->device].legacy, &stream->clock);
    else if (!(stream->flags & cudaStreamNonBlocking))
        stream_clock_join(&devices[stream->device].blocking, &stream->clock);
}

static struct deed call_in(const struct CUstream_st *stream, const char *call, const char *verb)
{
    return (struct deed){.name = call,
                         .caller = caller_now(),
                         .verb = verb,
                         .stream = stream ? stream->number : 0,
                         .legacy = stream && stream->legacy};
}

static struct deed deed_of(const struct CUstream_st *stream, const struct work *work)
{
    switch (work->type) {
    case cudaGraphNodeTypeKernel:
        return (struct deed){.name = work->kernel.loaded->bare_name,
                             .stream = stream->number,
                             .legacy = stream->legacy};
    case cudaGraphNodeTypeMemcpy:
    case cudaGraphNodeTypeMemset:
        return call_in(stream, work->transfer.call, NULL);
    case cudaGraphNodeTypeMemAlloc:
        return call_in(stream, "cudaMallocAsync", "allocates");
    case cudaGraphNodeTypeMemFree:
        return call_in(stream, "cudaFreeAsync", "frees");
    default:
        return (struct deed){0};
    }
}

static void guard_copy(const struct standing *standing, const struct transfer *copy)
{
    struct rows rows;
    for (int is_source = 0; is_source < 2; is_source++)
        if (transfer_find_rows(copy, is_source, &rows) &&
            memory_find(rows.address)->kind != MEMORY_DEVICE)
            guard_begin(&standing->deed, &standing->before, rows, is_source);
}

static void take_standing(cudaStream_t stream, struct work *work)
{
    struct standing standing = {.deed = deed_of(stream, work)};
    standing.deed.in_graph = work->in_graph;
    standing.deed.moment = next_moment(stream);
    standing.before = stream_clock_copy(&stream->clock);
    work->standing = memory_copy(&standing, sizeof standing);
    pending++;
    pending_in_chain[standing.deed.moment.chain]++;
    if (work->type == cudaGraphNodeTypeMemcpy && !work->call_waits)
        guard_copy(&standing, &work->transfer);
}

static void wait_for_event(const struct CUstream_st *stream, const char *call, cudaEvent_t event)
{
    if (!event->recorded.ticket && !event->capture)
        unrecorded_wait(event, event->device, call_in(stream, call, NULL),
                        !stream_clock_covers(stream ? &stream->clock : &host, &tails));
}

void ordering_await_event(cudaEvent_t event)
{
    if (is_on())
        wait_for_event(NULL, "cudaEventSynchronize", event);
}

void ordering_place(cudaStream_t stream, struct work *work)
{
    work->standing = NULL;
    feedback_step(
        work->type == cudaGraphNodeTypeKernel ? work->kernel.loaded->identity : work->type, stream);
    if (!is_on())
        return;
    enter(stream);
    if (work->type == cudaGraphNodeTypeEventRecord) {
        stream_clock_set(&work->event->clock, &stream->clock);
        unrecorded_record(work->event);
    } else if (work->type == cudaGraphNodeTypeWaitEvent && work->event) {
        stream_clock_join(&stream->clock, &work->event->clock);
        wait_for_event(stream, "cudaStreamWaitEvent", work->event);
    } else if (work->type != cudaGraphNodeTypeWaitEvent && work->type != cudaGraphNodeTypeEmpty) {
        take_standing(stream, work);
    }
    leave(stream);
}

static void add_rows(struct footprint *footprint, enum use kind, struct rows rows)
{
    if (rows.pitch == rows.width) {
        rows.width *= rows.height;
        rows.height = 1;
    }
    for (uint64_t z = 0; z < rows.depth; z++)
        for (uint64_t y = 0; y < rows.height; y++) {
            uint64_t offset = z * rows.slice_pitch + y * rows.pitch;
            footprint_add(footprint, kind, rows.address + offset, rows.host + offset, rows.width);
        }
}

static struct footprint footprint_of_transfer(const struct transfer *transfer)
{
    struct footprint footprint = {0};
    struct rows rows;
    for (int is_source = 0; is_source < 2; is_source++)
        if (transfer_find_rows(transfer, is_source, &rows))
            add_rows(&footprint, is_source ? USE_READ : USE_WRITE, rows);
    return footprint;
}

static struct footprint footprint_of_whole(const struct allocation *allocation)
{
    struct footprint footprint = {0};
    if (allocation->live)
        footprint_add(&footprint, USE_WRITE, allocation->start, allocation->host, allocation->size);
    return footprint;
}

static bool writes_to_host(const struct footprint *footprint)
{
    for (enum use kind = USE_WRITE; kind < USE_COUNT; kind++)
        for (size_t i = 0; i < footprint->by_kind[kind].count; i++)
            if (footprint->by_kind[kind].items[i].start ==
                footprint->by_kind[kind].items[i].address)
                return true;
    return false;
}

// What a kernel wrote excuses the changes to memory that is being copied.
static void excuse_writes(struct footprint *footprint)
{
    if (guard_is_idle() || !writes_to_host(footprint))
        return;
    footprint_make_exact(footprint);
    for (enum use kind = USE_WRITE; kind < USE_COUNT; kind++)
        for (size_t i = 0; i < footprint->by_kind[kind].count; i++) {
            const struct span *write = &footprint->by_kind[kind].items[i];
            if (write->start == write->address)
                guard_excuse_range(write->start, write->end);
        }
}

static struct footprint footprint_of_kernel(const struct work *work, bool wanted)
{
    struct footprint footprint = grid_take_footprint(work->kernel.grid);
    excuse_writes(&footprint);
    if (!wanted || !work->kernel.loaded->checked)
        footprint_free(&footprint);
    return footprint;
}

static bool is_transfer(const struct work *work)
{
    return work->type == cudaGraphNodeTypeMemcpy || work->type == cudaGraphNodeTypeMemset;
}

// A host function may tell any thread that the work before it is over.
void ordering_begin(struct work *work)
{
    struct standing *standing = work->standing;
    if (!standing)
        return;
    if (work->type == cudaGraphNodeTypeHost) {
        ordering_learn(&standing->before);
    } else if (work->type == cudaGraphNodeTypeKernel) {
        standing->running = true;
        guard_count_running_kernels(1);
    } else if (is_transfer(work) && !guard_is_idle()) {
        struct rows to = {0};
        bool found = transfer_find_rows(&work->transfer, false, &to);
        guard_before_transfer(standing->deed.moment, (uintptr_t)to.host, found ? rows_end(&to) : 0);
    }
}

static bool is_expected(const struct standing *standing)
{
    return expected && stream_clock_knows(expected, standing->deed.moment);
}

// It comes after all that has finished, and before all that is queued or will be. So it is with
// most work of a program with one stream.
static bool is_beyond_doubt(const struct standing *standing)
{
    return is_expected(standing) && pending_in_chain[standing->deed.moment.chain] == pending &&
           history_precedes(&standing->before);
}

void ordering_finish(struct work *work)
{
    const struct standing *standing = work->standing;
    if (!standing)
        return;
    struct footprint footprint = {0};
    bool wanted = !is_beyond_doubt(standing);
    if (work->type == cudaGraphNodeTypeHost)
        guard_excuse_after(standing->deed.moment);
    else if (is_transfer(work))
        guard_after_transfer(standing->deed.moment, is_expected(standing));

    if (work->type == cudaGraphNodeTypeKernel && (wanted || !guard_is_idle()))
        footprint = footprint_of_kernel(work, wanted);
    else if (wanted && is_transfer(work))
        footprint = footprint_of_transfer(&work->transfer);
    else if (wanted && work->type != cudaGraphNodeTypeHost)
        footprint = footprint_of_whole(work->allocation);
    history_add(&standing->deed, &standing->before, footprint);
}

void ordering_dispose(struct work *work)
{
    struct standing *standing = work->standing;
    if (!standing)
        return;
    guard_count_running_kernels(-standing->running);
    pending--;
    pending_in_chain[standing->deed.moment.chain]--;
    stream_clock_free(&standing->before);
    free(standing);
}

void ordering_allocate(cudaStream_t stream, const struct allocation *allocation)
{
    if (!is_on())
        return;
    struct deed deed = deed_of(stream, &(struct work){.type = cudaGraphNodeTypeMemAlloc});
    enter(stream);
    deed.moment = next_moment(stream);
    leave(stream);
    history_add(&deed, &stream->clock, footprint_of_whole(allocation));
}

void ordering_free(const char *call, const struct allocation *allocation)
{
    if (!is_on() || history_precedes(&host))
        return;
    struct deed deed = call_in(NULL, call, "frees");
    deed.moment.time = ++now;
    struct footprint footprint = footprint_of_whole(allocation);
    history_compare(&deed, &host, &footprint);
    footprint_free(&footprint);
}

struct stream_clock ordering_end_of_stream(const struct CUstream_st *stream)
{
    struct stream_clock end = stream_clock_copy(&stream->clock);
    if (stream->legacy)
        stream_clock_join(&end, &devices[stream->device].blocking);
    return end;
}

struct stream_clock ordering_end_of_devices(uint32_t set)
{
    struct stream_clock end = {0};
    for (int i = 0; i < device.count; i++)
        if (set >> i & 1)
            stream_clock_join(&end, &devices[i].all);
    return end;
}

void ordering_expect(const struct stream_clock *awaited)
{
    expected = awaited;
    if (awaited)
        feedback_step(0, NULL);
}

// Work that is still queued may have been given before the host knew.
void ordering_learn(const struct stream_clock *passed)
{
    if (stream_clock_covers(&host, passed))
        return;
    stream_clock_join(&host, passed);
    guard_end(&host);
    if (!pending)
        history_settle(&host);
}

void ordering_restart(void)
{
    guard_drop_all();
    unrecorded_forget_all();
    stream_clock_join(&host, &tails);
    history_settle(&host);
    history_begin_input();
}
