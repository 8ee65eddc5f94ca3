// The host memory behind device memory and threads. It is recycled by size and never goes through
// malloc, so a fuzzing loop neither faults pages in anew nor pays for ASan's redzones.
#pragma once

#include <stddef.h>

#define BACKING_ANY_CONTENT (-1)

// Aligned to 256 bytes, each of which holds `fill`. NULL if the host has no room.
void *backing_take(size_t size, int fill);
void backing_release(void *memory, size_t size);
