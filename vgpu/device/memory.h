// Global memory. Each allocation has addresses of its own, far from any other's, which repeat from
// run to run; the table in abi.h maps them to packed host memory.
#pragma once

#include "core/error.h"
#include "vgpu/codegen/prelude/abi.h"

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MANAGED };

// The record outlives the memory, until its addresses come round again.
struct allocation {
    uint64_t start;
    uint64_t size;
    uint8_t *host;
    enum memory_kind kind;
    bool live;
    const char *name; // of a module's variable, else NULL
    uint64_t number;  // counts the others, from 1
    bool on_heap;     // from malloc in a kernel
};

// Claims the device's addresses in this process. All else needs it to have succeeded.
bool memory_reserve(struct error *error);

// NULL if there is no room. A variable starts as zeros, anything else as the environment says.
struct allocation *memory_take(enum memory_kind kind, uint64_t size, const char *variable_name);
void memory_release(struct allocation *allocation);

// Releases all but the modules' variables.
void memory_release_all(void);

// Forgets what was freed, and hands out addresses from the start again.
void memory_restart(void);

uint64_t memory_in_use(void);

static inline bool memory_is_global(uint64_t address)
{
    return (address - GLOBAL_START) >> GLOBAL_SLOT_BITS < GLOBAL_SLOTS;
}

// The allocation, live or freed, that holds the address; or the one closest to it. Else NULL.
struct allocation *memory_find(uint64_t address);
struct allocation *memory_find_nearest(uint64_t address);
