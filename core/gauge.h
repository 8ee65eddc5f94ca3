// How far each write of a kernel has got into its buffer, over many inputs, in a table that a
// target shares with the command.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define GAUGE_SLOTS 4096

// What one access did in one launch. The strings may be NULL.
struct reading {
    uint64_t key; // stands for the access
    const char *function, *file, *statement;
    uint32_t line;
    uint64_t reached, size; // in bytes
};

struct gauge {
    _Atomic uint64_t key; // 0 in a free slot; set last
    uint64_t least, most, size;
    bool resized; // it has met buffers of several sizes
    uint32_t line;
    char function[64], file[96], statement[112]; // cut to fit; of the file, the end is kept
};

// A reading for which the table has no room is dropped.
void gauge_take(struct gauge table[GAUGE_SLOTS], const struct reading *reading);
