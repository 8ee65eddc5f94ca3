// Walks over big-endian fields. A read past the end gives zeros and sets `overrun` for good, so a
// parser need look only once, after its last field.
#pragma once

#include "core/bytes.h"

#include <stdbool.h>

struct scan {
    const uint8_t *bytes;
    size_t size; // of what is left
    bool overrun;
};

// The next `size` bytes as a scan of their own; an empty, overrun one if there are not so many.
static inline struct scan scan_take(struct scan *scan, size_t size)
{
    scan->overrun |= size > scan->size;
    if (scan->overrun)
        return (struct scan){scan->bytes, 0, true};
    scan->bytes += size;
    scan->size -= size;
    return (struct scan){scan->bytes - size, size, false};
}

// An unsigned number of 1 to 8 bytes.
static inline uint64_t scan_number(struct scan *scan, size_t size)
{
    struct scan field = scan_take(scan, size);
    uint64_t number = 0;
    for (size_t i = 0; i < field.size; i++)
        number = number << 8 | field.bytes[i];
    return number;
}
