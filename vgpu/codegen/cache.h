// Compiled kernels, kept under a hash of all that went into them. The folder is $QUENCH_CACHE, or
// quench/ in the user's cache folder. Any number of processes may use it at once, but only one
// thread of each.
#pragma once

#include "vgpu/codegen/compiler.h"
#include "vgpu/codegen/translate.h"

struct compilation {
    struct ptx_module *module;
    struct ptx_function *kernel;
    struct translation_options options;
    enum aim aim;

    const struct kernel_image *image; // the result; NULL on failure
    bool untranslatable;              // the failure lies in the kernel, not in this machine
    struct error error;
};

// Calls `function`, and may let another thread use the cache meanwhile.
typedef void unlocked_caller(void (*function)(void *), void *argument);

// Compiles those that neither a bundle's stock nor the cache has, on all cores, and loads all. If
// the cache cannot be written, a temporary folder stands in. The dynamic loader is entered through
// `call_unlocked` alone: a thread that is loading a plugin holds the loader's lock while it waits
// for the device's.
void cache_obtain(struct compilation *compilations, size_t count, unlocked_caller *call_unlocked);
