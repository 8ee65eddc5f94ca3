// Grids that spin for ever. One that goes long without ending a block is run step by step for a
// moment. It is stuck if every thread keeps coming back to the same registers, no byte of memory
// changes, and there is nobody left who could change one.
#pragma once

#include "vgpu/device/block.h"

// What a grid keeps between its turns. It starts as {0}.
struct vigil {
    uint64_t ended;      // blocks, at the last turn
    uint64_t idle_turns; // since one ended
    uint64_t due;        // the count of those at which to look next
    uint64_t inquiry;    // the last in which it was found stuck
};

struct company {
    struct kernel *kernel;
    struct resident *const *residents; // the oldest first
    uint32_t count;
    uint64_t ended, unstarted; // blocks
};

// Call it at the start of each turn of a grid. True if the grid is stuck and should give up the
// turn, so that those of other streams can be looked at. When all are stuck, it reports.
bool livelock_watch(struct vigil *vigil, struct company company);
