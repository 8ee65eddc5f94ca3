// Compiled kernels, kept under a hash of all that went into them. The folder is $QUENCH_CACHE, or
// quench/ in the user's cache folder; $QUENCH_CLANG names another compiler than clang.
#pragma once

#include "vgpu/codegen/translate.h"

struct compilation {
    struct ptx_module *module;
    struct ptx_function *kernel;
    struct translation_options options;

    char *library; // the result, to free(); NULL on failure
    struct error error;
};

// Compiles those that the cache lacks, on all cores.
void cache_obtain(struct compilation *compilations, size_t count);
