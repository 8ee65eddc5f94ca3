// PTX to C: one kernel and the functions that it can reach become one self-contained source file,
// which exports a struct kernel_image.
#pragma once

#include "core/buffer.h"
#include "vgpu/ptx/module.h"

struct translation_options {
    bool fuse;    // join products and sums as ptxas does
    bool preempt; // threads may also yield at shared and global accesses, not only in loops
};

// What cannot be translated is refused by name, with EXIT_UNSUPPORTED.
bool translate_kernel(struct ptx_module *module, struct ptx_function *kernel,
                      struct translation_options options, struct buffer *source,
                      struct error *error);

// The value of a pointer to this device function.
uint64_t translate_function_address(const struct ptx_function *function);

// The prelude, and a hash of every source that bears on a translation. The build makes both.
extern const char translator_prelude[];
extern const char translator_identity[];
