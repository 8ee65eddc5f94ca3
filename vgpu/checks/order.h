// Which accesses of a grid happen before which, by the PTX memory model.
//
// A block's time is cut into eras: each barrier, warp barrier and fence in it starts a new one, and
// each access is stamped with the present one. What barriers order is then a comparison of two
// eras. Only what goes through fences, flags and parts of warps needs the clocks of knowledge.h.
#pragma once

#include "vgpu/checks/knowledge.h"
#include "vgpu/checks/shadow.h"
#include "vgpu/device/block.h"

// Blocks take their eras from the grid in batches, so that an era also tells its block.
#define ERA_BATCH 64U

struct grid_order {
    uint32_t *blocks; // for each batch
    size_t batch_count;
    uint32_t levels; // of its clocks
    void *released;  // a tree: for each flag, what was released through it to the device
};

// What is known to have happened; barriers pass all of it on. Reading a flag only shows what was
// released through it, and a fence acquires that. A fence also says what later flags will release.
enum part { ACQUIRED, SEEN_IN_BLOCK, SEEN_IN_DEVICE, FENCED_FOR_BLOCK, FENCED_FOR_DEVICE, PARTS };

struct view {
    struct knowledge *parts[PARTS];
};

struct block_order {
    struct grid_order *grid;
    uint32_t number, era;
    uint32_t first_era, barrier_era;
    uint32_t warp_eras[MAX_THREADS / WARP_SIZE]; // of the last barrier of each whole warp

    uint32_t locking_warps; // in which a thread has taken a lock
    struct lock *locks;     // for each thread

    bool informed; // it has a clock, so the rest is in use
    struct view view;
    struct view barriers[BARRIER_COUNT]; // what has been brought to each that counts its threads
    uint32_t informed_warps;
    uint32_t agreeing[MAX_THREADS / WARP_SIZE]; // lanes of each that have the same view
    struct view *views;                         // for each thread
    void *released;                             // as the grid's, but within this block
};

void order_open_grid(struct grid_order *grid, uint64_t block_count);
void order_close_grid(struct grid_order *grid);

// `order` starts as {0}, and serves one block after another.
void order_start_block(struct block_order *order, struct grid_order *grid, uint64_t number);
void order_close_block(struct block_order *order);

// For meetings.c; each does nothing for a block that is not watched. Sets have a bit for each.
void order_lanes_meet(struct resident *resident, uint32_t warp, uint32_t lanes);
void order_lanes_exchange(struct resident *resident, uint32_t warp, uint32_t lanes);
void order_warp_arrives(struct resident *resident, uint32_t barrier, uint32_t warp);
void order_warps_leave(struct resident *resident, uint32_t barrier, uint32_t warps);

void order_fence(struct thread *thread, uint32_t site);

// The two sides of an access that is not plain. `before` is what a store replaced.
void order_read_flag(const struct thread *thread, const struct site *site, const void *at);
void order_write_flag(const struct thread *thread, const struct site *site, const void *at,
                      const void *before, bool shared);

// For every access of a block that has locks.
void order_use_lock(const struct thread *thread, const void *at, bool shared);

// Whether clocks put the record before this thread. With `seen`, flags count without their fence.
bool order_knows(const struct block_order *order, uint32_t rank, struct record record, bool seen);

// Whether the thread has taken a lock, and no fence since that reaches the record's thread.
bool order_lock_is_unfenced(const struct block_order *order, uint32_t rank, struct record record);

static inline uint32_t order_block_of(const struct block_order *order, struct record record)
{
    return order->grid->blocks[record.era / ERA_BATCH];
}

// Whether the two are of one thread, or a barrier of the block or of their warp lies between them.
static inline __attribute__((always_inline)) bool
order_follows_barrier(const struct block_order *order, struct record earlier, struct record now)
{
    return order_block_of(order, earlier) == order->number &&
           (earlier.era < order->barrier_era || earlier.rank == now.rank ||
            (earlier.rank / WARP_SIZE == now.rank / WARP_SIZE &&
             earlier.era < order->warp_eras[now.rank / WARP_SIZE]));
}

// Volatile and atomic accesses pass no stale cache, so they can rely on a flag without a fence.
static inline __attribute__((always_inline)) bool
order_precedes(const struct block_order *order, struct record earlier, struct record now)
{
    if (order_follows_barrier(order, earlier, now))
        return true;
    return order->informed && order_knows(order, now.rank, earlier,
                                          now.strength != STRENGTH_PLAIN &&
                                              !order_lock_is_unfenced(order, now.rank, earlier));
}
