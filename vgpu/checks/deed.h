// A piece of queued work, or a call of the host's, as the check of stream order sees it.
#pragma once

#include "vgpu/checks/caller.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/stream_clock.h"

struct deed {
    struct moment moment;
    const char *name;      // of the kernel, or of the call
    struct caller *caller; // NULL for a kernel
    const char *verb;      // for what allocates or frees, which counts as writing all of it
    uint64_t stream;       // its number; 0 for the host
    bool legacy, in_graph;
};

struct phrase {
    char text[320];
};

// "cudaMemcpyAsync in stream 3".
struct phrase deed_describe(const struct deed *deed);

// "allocation 3 (400 bytes)" for what holds a device address, and the offset in that.
struct phrase deed_describe_memory(uint64_t address, uint64_t *offset);

// A call has no line: the host function that made it stands for the function, and the call's name
// for the statement. The witness points to `room`.
struct witness deed_witness(const struct deed *deed, struct place *room);
