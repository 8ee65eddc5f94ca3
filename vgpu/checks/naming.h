// What a report calls a place in memory: "byte 8 of the shared variable sums".
#pragma once

#include "vgpu/codegen/prelude/abi.h"

struct memory_name {
    char text[320];
};

struct memory_name naming_global(uint64_t address);

// `at` is the host's pointer into the shared memory of the thread's block.
struct memory_name naming_shared(const struct thread *thread, const void *at);
