// A resident block and its threads. One thread runs at a time, until it meets others, yields or
// ends; the lanes of a warp meet by mask, and a barrier is a meeting of warps.
#pragma once

#include "vgpu/device/device.h"
#include "vgpu/device/program.h"

#define BARRIER_COUNT 16

// A warp's coming to a barrier, by its first lane.
struct arrival {
    const struct thread *thread;
    const struct place *place;
    uint32_t kind, extent; // as in its meeting
};

struct barrier {
    uint32_t waiting;  // a bit for each warp
    uint32_t arrivals; // warps, including those that went on
    uint32_t expected; // warps; 0 for all that live
    uint32_t arrived;  // a bit for each warp; this and the next are for the check `barrier`
    struct arrival first;
};

// The outermost loop seen to turn since the step budget ran out.
struct suspect {
    const struct thread *thread;
    const struct place *place;
    uint64_t rank;
};

struct resident {
    struct block block; // first, so that a thread's block is its resident
    struct kernel *kernel;
    size_t backing_size;
    uint32_t thread_count;
    struct thread *threads;
    uint8_t *frames;
    uint32_t warp_count, live_warps;
    struct warp warps[MAX_THREADS / WARP_SIZE];
    struct barrier barriers[BARRIER_COUNT];
    uint32_t busy_barriers; // a bit for each
    uint32_t quantum;       // the most steps in a thread's turn
    uint64_t steps;
    struct suspect suspect;
    uint32_t held_warps;
    uint64_t hold_ends; // in steps
    uint32_t hold_odds; // one in so many is held
    uint32_t patience; // turns that it still leaves to other blocks, once only held lanes could run
    struct watch *watch;       // the grid's, or NULL
    struct block_order *order; // with it
};

static inline struct resident *resident_of(const struct thread *thread)
{
    return (struct resident *)thread->block;
}

static inline bool block_has_live(const struct resident *resident, uint32_t rank)
{
    return resident->warps[rank / WARP_SIZE].live >> rank % WARP_SIZE & 1;
}

// For a live thread: true unless it can go on, at once or after being held.
static inline bool block_has_waiting(const struct resident *resident, uint32_t rank)
{
    const struct warp *warp = &resident->warps[rank / WARP_SIZE];
    return !((warp->runnable | warp->held) >> rank % WARP_SIZE & 1);
}

// Whether all lanes that have come to a meeting since none was at one asked for the very same.
static inline bool warp_is_of_one_mind(const struct warp *warp, const struct thread *leader)
{
    return warp->site_changes == 1 && leader->meeting.fixed;
}

// Takes the lowest bit out of a set that has one.
static inline uint32_t take_lowest(uint32_t *set)
{
    uint32_t index = (uint32_t)__builtin_ctz(*set);
    *set &= *set - 1;
    return index;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_EACH_BIT(index, set)               \
    for (uint32_t rest_##index = (set), index; \
         rest_##index && (index = take_lowest(&rest_##index), true);)
// NOLINTEND(bugprone-macro-parentheses)

// The x, y and z of the block or thread with this number.
void split_index(uint64_t number, const uint32_t size[3], uint32_t index[3]);

// Room for any block of this launch; NULL if the host has none.
struct resident *block_create(struct kernel *kernel, const struct launch *launch);
void block_destroy(struct resident *resident);

// Makes it block `number` of the grid, with every thread at the start.
void block_start(struct resident *resident, uint64_t number);

// Runs for about `steps` steps. True once every thread has ended.
bool block_run(struct resident *resident, uint64_t steps);

// Gives a thread's frame for `function` its head and its fresh locals.
void frame_open(struct thread *thread, struct frame *frame, const struct function *function,
                struct frame *caller);
void frame_close(struct thread *thread);

// meetings.c: completes each meeting in the warp at which all have arrived, and each such barrier.
void warp_settle(struct resident *resident, uint32_t index);
void barriers_settle(struct resident *resident);
