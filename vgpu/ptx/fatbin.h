// Takes the PTX out of the fat binary that nvcc embeds in a program.
#pragma once

#include "core/buffer.h"

struct fatbin_ptx {
    struct buffer text;
    bool may_fuse; // false under -G and --fmad=false
};

// The size that the header at `bytes` claims, for a fat binary that is known by its address alone.
size_t fatbin_size(const uint8_t *bytes);

// Of several architectures, takes the latest that the virtual GPU stands for, else the earliest.
// Errors give the offset.
bool fatbin_extract(const uint8_t *bytes, size_t size, struct fatbin_ptx *ptx, struct error *error);
