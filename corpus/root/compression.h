// The algorithms in which ROOT compresses a chunk.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct compression {
    const char *letters, *name;

    // True if the data was good and filled the room exactly.
    bool (*unpack)(const uint8_t *data, size_t size, uint8_t *room, size_t room_size);
};

// By the two letters that open a chunk; NULL if they are unknown.
const struct compression *compression_find(const uint8_t *letters);
