// PTX to C: one kernel and the functions that it can reach become one self-contained source file,
// which exports a struct kernel_image.
#pragma once

#include "core/buffer.h"
#include "core/checks.h"
#include "vgpu/ptx/module.h"

// As a held place: the translation reads from its services which one is meant.
#define EVERY_PLACE UINT32_MAX

// Compared and hashed as bytes, so every member has the same size.
struct translation_options {
    uint32_t fuse;       // join products and sums as ptxas does
    uint32_t preempt;    // threads may also yield at shared and global accesses, not only in loops
    check_set checks;    // those that are compiled in
    uint32_t flips;      // the device may change a result
    uint32_t held_place; // threads stop before the accesses of this statement; or 0
};

// What cannot be translated is refused by name, with EXIT_UNSUPPORTED.
bool translate_kernel(struct ptx_module *module, struct ptx_function *kernel,
                      struct translation_options options, struct buffer *source,
                      struct error *error);

// The value of a pointer to this device function.
uint64_t translate_function_address(const struct ptx_function *function);

// Whether a source file is the toolkit's or the system's, and not the user's.
bool is_toolkit_header(const char *path);

// The prelude, and a hash of every source that bears on a translation. The build makes both.
extern const char translator_prelude[];
extern const char translator_identity[];
