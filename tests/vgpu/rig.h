// Launching kernels from C, and hearing what the virtual GPU makes of them.
#pragma once

#include "core/control.h"
#include "core/memory.h"
#include "tests/support/testing.h"

#include <cuda_runtime_api.h>

extern const struct control quench_control_1;

// Of an extern "C" kernel only the address matters.
typedef void kernel(void);

// Since rig_begin.
extern struct heard {
    size_t findings, notes, refusals; // the first are errors and warnings
    struct finding finding, note;     // the last of each
    char *refusal;
} heard;

// A list as --check takes it, for the inputs to come.
void rig_choose_checks(const char *list);

// Resets the device and starts an input.
void rig_begin(struct environment environment);

// A copy in device memory; and zeros that the host can read.
void *rig_upload(const void *bytes, size_t size);
void *rig_managed(size_t size);

// The arguments are addresses of variables.
#define LAUNCH_ON(stream, function, blocks, threads, shared, ...)                           \
    cudaLaunchKernel((const void *)(function), (dim3){blocks, 1, 1}, (dim3){threads, 1, 1}, \
                     (void *[]){__VA_ARGS__}, shared, stream)
#define LAUNCH(function, blocks, threads, ...) \
    LAUNCH_ON(NULL, function, blocks, threads, 0, __VA_ARGS__)

// Waits for the device, which must have nothing to say.
#define assert_clean() check_clean(__FILE__, __LINE__)
void check_clean(const char *file, int line);
