// The host memory behind device memory and threads. It is recycled by size and never goes through
// malloc, so a fuzzing loop neither faults pages in anew nor pays for ASan's redzones. All of it
// lies in one range of abi.h, so that its shadow is a constant distance away.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

#include <stddef.h>

#define BACKING_ANY_CONTENT (-1)

// Aligned to 256 bytes, each of which holds `fill`. NULL if the host has no room.
void *backing_take(size_t size, int fill);
void backing_release(void *memory, size_t size);

// Like memset, for any memory. A large range of backing or its shadow takes no room until it is
// touched, if the byte is one that fresh memory can hold.
void backing_fill(void *memory, uint8_t byte, size_t size);

// How much of the range has been in use.
size_t backing_extent(void);

static inline bool backing_holds(const void *memory)
{
    return (uintptr_t)memory - BACKING_START < BACKING_SIZE;
}

// The shadow of a byte that backing holds.
static inline uint8_t *backing_unset_bits(const void *memory)
{
    return (uint8_t *)((uintptr_t)memory - BACKING_START + UNSET_BITS_START);
}
