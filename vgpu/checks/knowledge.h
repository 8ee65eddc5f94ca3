// A vector clock over all the threads of a grid: for each, the era before which its accesses are
// known to have happened. A grid may have a million threads, so this is a tree of blocks, warps and
// lanes whose nodes never change and are shared; a node's era holds for everything below it.
// Joining two clocks costs as much as they differ. NULL knows nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct knowledge;

// A thread is named by `block << 10 | rank`, which has this many bits to a level of the tree.
#define KNOWLEDGE_LEVEL_BITS 5

// How many threads a piece of news is about.
enum spread { SPREAD_THREAD, SPREAD_WARP, SPREAD_BLOCK };

// Adds that what this thread, its warp or its block did before `era` has happened. `levels` is the
// same for all clocks of a grid.
void knowledge_add(struct knowledge **known, uint32_t levels, uint64_t thread, enum spread spread,
                   uint32_t era);

// The same for some lanes of the thread's warp, a bit for each.
void knowledge_add_lanes(struct knowledge **known, uint32_t levels, uint64_t thread, uint32_t lanes,
                         uint32_t era);

void knowledge_join(struct knowledge **known, struct knowledge *news);
void knowledge_clear(struct knowledge **known);

bool knowledge_has(const struct knowledge *known, uint32_t levels, uint64_t thread, uint32_t era);
