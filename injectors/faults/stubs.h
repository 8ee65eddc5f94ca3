// The layer's stand-in for each symbol of the runtime and the driver. A stub knows nothing of its
// function's type: a tail call leaves the registers and the stack as they came.
// That ties the layer to the calling convention of x86-64.
#pragma once

#include "core/calls.h"

#include <stdatomic.h>

#ifndef __x86_64__
#error "The layer of faults knows only how x86-64 passes arguments"
#endif

#define EXPORTED __attribute__((visibility("default")))

// The stack is left out, or a tail call would write it back, over the caller's own variables.
#define STUB_PARAMETERS                                                             \
    uint64_t word0, uint64_t word1, uint64_t word2, uint64_t word3, uint64_t word4, \
        uint64_t word5, double real0, double real1
#define STUB_ARGUMENTS word0, word1, word2, word3, word4, word5, real0, real1

typedef uint64_t stub_function(STUB_PARAMETERS);

#define DRIVER_LIBRARY "libcuda.so.1"

struct stub {
    const char *symbol;
    const char *library;
    stub_function *entry;

    // Looked up at the first call, and `next` last.
    const struct call *call; // NULL if it returns no status, or is not documented
    unsigned roles;
    stub_function *_Atomic next;
};

extern struct stub stubs[];
extern const size_t stub_count;

// A stub leaves itself here and jumps to layer_enter.
extern _Thread_local struct stub *entered_stub __attribute__((tls_model("initial-exec")));
stub_function layer_enter;
