// What a program gives the driver to load: PTX text, a fat binary, or a file that holds either.
// The lock is held throughout.
#pragma once

#include "core/buffer.h"
#include "vgpu/device/program.h"
#include "vgpu/driver/driver.h"

// For an image that is known by its address alone.
#define UNKNOWN_SIZE SIZE_MAX

// The options of NVIDIA's compiler. Only its logs mean anything here.
struct jit_options {
    unsigned count;
    const CUjit_option *names;
    void **values;
};

cudaError_t image_read(const char *path, struct buffer *image);

// Loads it at once. The reason for a failure is reported, and goes to the error log.
cudaError_t image_load(const void *image, size_t size, struct jit_options options,
                       struct module **module);
