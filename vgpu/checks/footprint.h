// The global memory that a piece of work has read and written.
//
// A grid's footprint starts as an outline, which takes in whole pages and calls every access plain.
// The exact one can have a span for each field of each record, and is seldom needed.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

#include <stddef.h>

// Bytes that were accessed. They are known by their backing, which pieces of a pool may share under
// several addresses; and by the allocation that owns it, since a later one may get it again.
struct span {
    uintptr_t start, end;      // in the host
    uint64_t address;          // of `start`, as the work knew it
    uint64_t owner;            // tells allocations apart
    const struct place *place; // of one of the accesses; NULL for a call, and in an outline
    bool silent;               // it stored what was there
};

struct spans {
    struct span *items;
    size_t count;
};

// Accesses that are volatile, or atomic for the device, are strong. Two of those do not conflict.
enum use { USE_READ, USE_STRONG_READ, USE_WRITE, USE_STRONG_WRITE, USE_COUNT };

// {0} is none. What a plain store has changed may be left out of the reads.
struct footprint {
    struct spans by_kind[USE_COUNT];

    // Of an outline, what the rest follows from; else NULL.
    struct shadow *shadow;
    const struct kernel_image *image;
};

// Spans may come in any order, and overlap, until they are put in order.
void footprint_add(struct footprint *footprint, enum use kind, uint64_t address,
                   const uint8_t *backing, uint64_t size);
void footprint_put_in_order(struct footprint *footprint);

// It takes the shadow over, and leaves {0}. The outline is in order, and so is what it becomes.
struct footprint footprint_outline(struct shadow *shadow, const struct kernel_image *image);
void footprint_make_exact(struct footprint *footprint);

size_t footprint_count_spans(const struct footprint *footprint);
size_t footprint_shadow_size(const struct footprint *footprint);
void footprint_free(struct footprint *footprint);
