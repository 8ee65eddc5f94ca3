// The host's side of asynchronous copies. The host's accesses cannot be seen, but their effect can:
// memory that a copy uses must keep its content, from the call until the host knows that the copy
// is over, unless queued work changes it.
#pragma once

#include "vgpu/checks/deed.h"

// One end of a copy or a fill.
struct rows {
    uint64_t address; // of the first
    const uint8_t *host;
    uint64_t width, height, depth, pitch, slice_pitch;
};

static inline uintptr_t rows_end(const struct rows *rows)
{
    return (uintptr_t)rows->host + (rows->depth - 1) * rows->slice_pitch +
           (rows->height - 1) * rows->pitch + rows->width;
}

// For a copy that has just been queued, after `before`.
void guard_begin(const struct deed *copy, const struct stream_clock *before, struct rows rows,
                 bool is_source);

// Around the time at which a copy or a fill is made, whether or not it is guarded. It is about to
// write what lies in the host from `start` to `end`.
void guard_before_transfer(struct moment transfer, uintptr_t start, uintptr_t end);
void guard_after_transfer(struct moment transfer, bool host_waits);

// Other work has written there, so a change proves nothing.
void guard_excuse_range(uintptr_t start, uintptr_t end);

// A host function may fill what is copied after it.
void guard_excuse_after(struct moment host_function);

// Nothing is known of what a kernel writes until it ends.
void guard_count_running_kernels(int change);

// Checks and ends the guards on the copies that the host now knows to be over.
void guard_end(const struct stream_clock *known);
void guard_drop_all(void);

bool guard_is_idle(void);
