// The compressed body of a ROOT record: a series of chunks, each of at most 16 MiB.
//
//     2 letters for the algorithm | method | 3 bytes of stored size | 3 bytes of full size | data
#pragma once

#include "core/buffer.h"

// Replaces the content of `body` with the `size` bytes that `stored` holds. Memory grows only as
// chunks prove good. `offset` is where `stored` lies in its file, for the errors.
bool root_decompress(const struct buffer *stored, uint64_t offset, size_t size, struct buffer *body,
                     struct error *error);
