// A file, unpacked if need be, seen through a window that only moves forward. Offsets count the
// unpacked bytes.
#pragma once

#include "core/buffer.h"
#include "core/streams/source.h"

struct window {
    struct source *source; // NULL once it has ended
    const char *packing;   // such as "gzip", or NULL
    struct buffer bytes;
    uint64_t start;    // of those bytes
    uint64_t released; // nothing before this is looked at again

    bool broken; // the file ended early, for this cause
    struct error cause;
};

// The descriptor stays the caller's.
void window_open(struct window *window, int descriptor);

// Gives how many of these bytes there are. They are lent until the next call.
size_t window_look(struct window *window, uint64_t offset, size_t size, const uint8_t **bytes);

void window_release(struct window *window, uint64_t offset);

// Where what has been read so far ends.
uint64_t window_end(const struct window *window);

void window_close(struct window *window);
