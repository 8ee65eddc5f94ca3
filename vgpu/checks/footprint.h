// The global memory that a grid has read and written, exact to the byte.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

#include <stddef.h>

struct extent {
    const uint8_t *host;
    uint64_t address; // on the device
    uint64_t size;
    const struct place *place; // of one of the accesses; it lasts as long as the process
    bool strong;               // they were atomic or volatile, and at the device's scope
    bool silent;               // they stored the values that were there
};

// Each list is in the order of `host`, without overlaps. What a plain store has changed may be left
// out of the reads.
struct footprint {
    struct extent *reads, *writes;
    size_t read_count, write_count;
};

void footprint_free(struct footprint *footprint);
