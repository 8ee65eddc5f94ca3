#include "vgpu/device/block.h"

#include "core/memory.h"
#include "vgpu/checks/counts.h"
#include "vgpu/checks/progress.h"
#include "vgpu/checks/race.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/stale.h"

#include <assert.h>
#include <string.h>

// Long enough that stopping costs little, short enough that a spinning thread wastes little.
#define QUANTUM 512
#define PREEMPTIVE_QUANTUM 8

// The others may be spinning for a lane that is held, so it goes on after this many of their steps.
#define HOLD_STEPS (1U << 15)
#define MAX_PATIENCE 4

static size_t aligned(size_t size)
{
    return size + -size % 64;
}

static size_t shared_size(const struct kernel *kernel, const struct launch *launch)
{
    return kernel->image->reserved_size + kernel->image->shared_size + launch->dynamic_shared_size;
}

void split_index(uint64_t number, const uint32_t size[3], uint32_t index[3])
{
    index[0] = (uint32_t)(number % size[0]);
    index[1] = (uint32_t)(number / size[0] % size[1]);
    index[2] = (uint32_t)(number / size[0] / size[1]);
}

struct resident *block_create(struct kernel *kernel, const struct launch *launch)
{
    const uint32_t *size = launch->block_size;
    uint32_t count = size[0] * size[1] * size[2];
    size_t threads = aligned(sizeof(struct resident));
    size_t shared = aligned(threads + count * sizeof(struct thread) + kernel->image->uniform_size);
    size_t frames = aligned(shared + shared_size(kernel, launch));
    size_t total = frames + (size_t)count * kernel->image->functions->frame_size;
    uint8_t *memory = backing_take(total, BACKING_ANY_CONTENT);
    if (!memory)
        return NULL;

    struct resident *resident = (struct resident *)memory;
    *resident = (struct resident){.block = {.launch = launch, .shared = memory + shared},
                                  .kernel = kernel,
                                  .backing_size = total,
                                  .thread_count = count,
                                  .threads = (struct thread *)(memory + threads),
                                  .frames = memory + frames,
                                  .warp_count = (count + WARP_SIZE - 1) / WARP_SIZE};
    if (device.fill == FILL_STALE)
        stale_make_up(memory + shared, shared_size(kernel, launch));
    struct thread *thread = resident->threads;
    for (uint32_t z = 0, rank = 0; z < size[2]; z++)
        for (uint32_t y = 0; y < size[1]; y++)
            for (uint32_t x = 0; x < size[0]; x++)
                *thread++ =
                    (struct thread){.block = &resident->block, .index = {x, y, z}, .rank = rank++};
    return resident;
}

void frame_open(struct thread *thread, struct frame *frame, const struct function *function,
                struct frame *caller)
{
    *frame = (struct frame){
        .function = function, .caller = caller, .depth = caller ? caller->depth + 1 : 0};
    if (function->area_size[AREA_LOCALS])
        memset((uint8_t *)frame + function->area_offset[AREA_LOCALS], device_fill_byte(),
               function->area_size[AREA_LOCALS]);
    thread->frame = frame;
    unset_open_frame(thread);
}

void frame_close(struct thread *thread)
{
    struct frame *frame = thread->frame;
    thread->frame = frame->caller;
    backing_release(frame, frame->function->frame_size);
}

static void close_calls(struct thread *thread)
{
    while (thread->frame && thread->frame->caller)
        frame_close(thread);
}

void block_destroy(struct resident *resident)
{
    for (uint32_t rank = 0; resident->live_warps && rank < resident->thread_count; rank++)
        close_calls(&resident->threads[rank]);
    watch_leave_resident(resident);
    backing_release(resident, resident->backing_size);
}

// Most kernels have neither locals nor calls, and many of their threads do less than frame_open.
// Those leave their frames as the next block needs them.
static void open_first_frames(struct resident *resident)
{
    const struct kernel_image *image = resident->kernel->image;
    const struct function *kernel = image->functions;
    bool is_bare = !kernel->area_size[AREA_LOCALS] && image->function_count == 1;
    if (is_bare && resident->threads->frame && !resident->block.has_sequels)
        return;
    uint8_t *frame = resident->frames;
    for (struct thread *thread = resident->threads, *end = thread + resident->thread_count;
         thread < end; thread++, frame += kernel->frame_size) {
        if (is_bare)
            *(thread->frame = (struct frame *)frame) = (struct frame){.function = kernel};
        else
            frame_open(thread, (struct frame *)frame, kernel, NULL);
    }
}

void block_start(struct resident *resident, uint64_t number)
{
    const struct launch *launch = resident->block.launch;
    split_index(number, launch->grid_size, resident->block.index);
    if (device.fill != FILL_STALE) // or it stays as the block before has left it
        memset(resident->block.shared, fill_byte(device.fill),
               shared_size(resident->kernel, launch));
    memset(resident->block.shared, 0, resident->kernel->image->reserved_size);
    unset_forget(resident->block.shared, shared_size(resident->kernel, launch));
    unset_define(resident->block.shared, resident->kernel->image->reserved_size);
    resident->block.multiprocessor = (uint32_t)(number % MULTIPROCESSORS);
    open_first_frames(resident);
    for (uint32_t warp = 0; warp < resident->warp_count; warp++) {
        assert(MIN(WARP_SIZE, resident->thread_count - warp * WARP_SIZE) > 0);
        uint32_t lanes =
            UINT32_MAX >> (WARP_SIZE - MIN(WARP_SIZE, resident->thread_count - warp * WARP_SIZE));
        resident->warps[warp] = (struct warp){.live = lanes, .runnable = lanes};
    }
    memset(resident->barriers, 0, sizeof resident->barriers);
    resident->busy_barriers = 0;
    resident->block.has_sequels = false;
    resident->live_warps = resident->warp_count;
    resident->quantum =
        (uint32_t)MIN(device.preempt ? PREEMPTIVE_QUANTUM : QUANTUM, device.step_budget);
    resident->steps = resident->block.clock = 0;
    resident->suspect = (struct suspect){0};
    resident->held_warps = 0;
    resident->hold_odds =
        resident->kernel->options.held_place ? 1U << 2 * random_below(&device.random, 3) : 0;
}

// Each block draws its odds: holding all lanes lines them up, and holding few lets the rest get
// far.
static void hold_by_lot(struct resident *resident, uint32_t index, uint32_t lane)
{
    if (random_below(&device.random, resident->hold_odds))
        return;
    if (!resident->held_warps) {
        resident->hold_ends = resident->steps + HOLD_STEPS;
        resident->patience = random_below(&device.random, MAX_PATIENCE + 1);
    }
    resident->held_warps |= 1U << index;
    resident->warps[index].held |= 1U << lane;
    resident->warps[index].runnable &= ~(1U << lane);
}

static void end_hold(struct resident *resident)
{
    while (resident->held_warps) {
        struct warp *warp = &resident->warps[take_lowest(&resident->held_warps)];
        warp->runnable |= warp->held;
        warp->held = 0;
    }
}

static void take_rare_stop(struct resident *resident, struct thread *thread, enum stop reason)
{
    struct warp *warp = &resident->warps[thread->rank / WARP_SIZE];
    uint32_t lane = thread->rank % WARP_SIZE;
    if (reason == HELD) {
        hold_by_lot(resident, thread->rank / WARP_SIZE, lane);
    } else if (reason == EXITED) {
        warp->runnable &= ~(1U << lane);
        warp->live &= ~(1U << lane);
        counts_leave_calls(thread);
        close_calls(thread);
        thread->frame->resume = thread->frame->growth = 0;
    } else {
        progress_watch(resident, thread);
    }
}

// Gives the lanes of `turn` their fuel, and runs them. A seed picks each one's.
static void run_lanes(struct resident *resident, struct turn turn, bool shuffles)
{
    uint32_t fuels[WARP_SIZE], fuel = resident->quantum * (uint32_t)__builtin_popcount(turn.lanes);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        fuels[lane] = resident->quantum;
    FOR_EACH_BIT (place, shuffles ? turn.lanes : 0) {
        uint32_t cut = random_below(&device.random, resident->quantum + 1);
        fuels[(place + turn.first) % WARP_SIZE ^ turn.flip] -= cut;
        fuel -= cut;
    }
    turn.fuels = fuels;
    resident->steps += fuel;
    while (turn.lanes) {
        turn.stopped = NULL;
        turn.fuel_left = 0;
        resident->kernel->image->run(&turn);
        resident->steps -= (uint64_t)(int64_t)turn.fuel_left;
        if (turn.stopped)
            take_rare_stop(resident, turn.stopped, turn.reason);
    }
    turn.warp->meeting |= turn.met;
    turn.warp->live &= ~turn.ended;
    turn.warp->runnable &= ~(turn.met | turn.ended);
}

// Gives each runnable lane a turn. A seed picks the first lane and the direction.
static void run_warp(struct resident *resident, uint32_t index)
{
    struct warp *warp = &resident->warps[index];
    size_t frame_size = resident->kernel->image->functions->frame_size;
    bool shuffles = schedule_shuffles(device.environment.schedule_seed);
    uint32_t choice = device_choose(2 * WARP_SIZE);
    struct turn turn = {.warp = warp,
                        .threads = &resident->threads[index * WARP_SIZE],
                        .frames = resident->frames + (size_t)index * WARP_SIZE * frame_size,
                        .first = choice / 2,
                        .flip = choice % 2 * (WARP_SIZE - 1),
                        .watches_yields = !resident->quantum};
    uint32_t lanes = __builtin_rotateright32(
        turn.flip ? __builtin_bitreverse32(warp->runnable) : warp->runnable, turn.first);
    if (!warp->meeting) {
        warp->site = UINT32_MAX;
        warp->site_changes = 0;
    }
    // A hold draws its lot, and notes the steps, before the next lane's fuel is drawn.
    for (; lanes; lanes &= ~turn.lanes) {
        turn.lanes = resident->hold_odds ? lanes & -lanes : lanes;
        run_lanes(resident, turn, shuffles);
    }
    resident->live_warps -= !warp->live;
    if (warp->meeting)
        warp_settle(resident, index);
}

bool block_run(struct resident *resident, uint64_t steps)
{
    for (uint64_t end = resident->steps + steps; resident->live_warps && resident->steps < end;) {
        bool moved = false;
        uint32_t count = resident->warp_count, choice = device_choose(2 * count);
        for (uint32_t turn = 0, index = choice / 2; turn < count; turn++) {
            if (resident->warps[index].runnable) {
                run_warp(resident, index);
                moved = true;
            }
            index += choice % 2 ? count - 1 : 1;
            index -= index >= count ? count : 0;
        }
        barriers_settle(resident);
        if (resident->held_warps && (!moved || resident->steps > resident->hold_ends)) {
            if (!moved && resident->patience--)
                return false;
            end_hold(resident);
        } else if (!moved)
            progress_report_deadlock(resident);
        if (resident->steps > device.step_budget && resident->live_warps &&
            check_is_on(device.checks, CHECK_HANG))
            progress_over_budget(resident);
    }
    return !resident->live_warps;
}
