// What a program can ask and set of a kernel, and the limits that follow for its launches.
#pragma once

#include "vgpu/api/api.h"
#include "vgpu/device/program.h"

// Compiles the kernel if need be. What cannot be is refused by name. It may let other threads in.
cudaError_t function_load(const void *host_function, struct kernel **kernel);

// For each block of a loaded kernel: threads, and bytes of dynamic shared memory.
uint32_t function_thread_limit(const struct kernel *kernel);
uint32_t function_shared_limit(const struct kernel *kernel);

// How many blocks fit on a multiprocessor together.
uint32_t function_occupancy(const struct kernel *kernel, uint32_t threads, size_t dynamic_shared);
