// The input of the dma target: steps of 16 bytes. Each number is taken modulo its range, so any
// bytes are a plan, and the engines' own mutators serve.
//
//     0 action   1 stream   2 buffer written   3 how many further on the one read is
//     4 width    5 height   6 depth            7 the byte of a fill
//     8 bytes between rows   9 rows between slices   10, 11 offset, low byte first
//     12 to 15   the same for the region that is read
#pragma once

#include "core/buffer.h"

#define COPY_STEP_SIZE 16
#define COPY_MOST_STEPS 256 // later ones are passed over, as is one that is cut off

#define COPY_STREAMS 3
#define COPY_BUFFERS 8
#define COPY_BUFFER_SIZE 4096

// A gather writes a region without gaps, and a scatter reads one.
enum copy_action { COPY_FILL, COPY_STRIDED, COPY_GATHER, COPY_SCATTER, COPY_ACTIONS };

struct copy_region {
    uint32_t buffer, offset, pitch, slice_rows;
};

struct copy_step {
    enum copy_action action;
    uint32_t stream, width, height, depth;
    uint8_t value;
    struct copy_region to, from; // each lies within its buffer, and the buffers differ
};

struct copy_step copy_step_decode(const uint8_t bytes[COPY_STEP_SIZE]);

// Appends plan number `number` of the series `seed`.
void copy_plan_generate(uint64_t seed, uint64_t number, struct buffer *plan);
