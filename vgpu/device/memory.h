// Global memory. Each allocation has addresses of its own, far from any other's, which repeat from
// run to run; the table in abi.h maps them to packed host memory.
#pragma once

#include "core/error.h"
#include "core/random.h"
#include "vgpu/codegen/prelude/abi.h"

// Registered memory is the program's own, and keeps its address.
enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_REGISTERED };

// What the allocations of a memory pool share. Peer access does not reach them.
struct pool {
    uint32_t visitors; // the other devices that may access it
    uint64_t used, most_used, most_reserved;
};

#define LABEL_SIZE 64

// The record outlives the memory, until its addresses come round again.
struct allocation {
    uint64_t start;
    uint64_t size;
    uint8_t *host;
    const char *name;    // of a module's variable, else NULL
    uint64_t number;     // counts the others, from 1
    struct pool *pool;   // or NULL
    void *advice;        // owned; the hints on managed memory
    uint8_t **instances; // of a variable, for each of several devices; `host` is the active one's
    struct piece *piece; // its own, once it has pieces or is one that has moved; see pieces.h
    uint64_t origin;     // of a piece that has moved, its address before; else 0
    char label[LABEL_SIZE]; // the name that an annotation gave it, or empty
    enum memory_kind kind;
    int device;
    unsigned flags;    // that the program gave
    uint32_t visitors; // besides those of its pool or device
    uint32_t holders;  // the nodes of graphs, for which its addresses are kept even when freed
    bool live;
    bool constant; // a variable that kernels may only read
    bool on_heap;  // from malloc in a kernel
    bool claimed;  // until the program frees it; in a stream, that comes before its release
};

// Claims the device's addresses in this process. All else needs it to have succeeded.
bool memory_reserve(struct error *error);

// Each device has its own instance of a variable, at the same address.
void memory_activate(int index);

// Leaves a variable with that device's instance alone, which all devices then see.
void memory_confine(struct allocation *variable, int index);

// On the active device. NULL if there is no room. A variable starts as zeros, anything else as the
// environment says.
struct allocation *memory_take(enum memory_kind kind, uint64_t size, const char *variable_name);
void memory_release(struct allocation *allocation);

// The two halves of memory_take: addresses that are not live yet, and the memory behind them.
struct allocation *memory_place(enum memory_kind kind, uint64_t size, const char *variable_name,
                                struct pool *pool);
bool memory_back(struct allocation *allocation);

// Further addresses, live and claimed, for bytes of `root`. They are aligned as those bytes are, up
// to a page. NULL if there is no room. It ends when its `live` is cleared.
struct allocation *memory_alias(const struct allocation *root, uint64_t offset, uint64_t size);

// So that kernels may only read it.
void memory_make_constant(struct allocation *variable);

// NULL if the range meets one that is registered. memory_release ends it.
struct allocation *memory_register(void *start, uint64_t size);

// Releases all that a device has, but the modules' variables.
void memory_release_all(int index);

// Forgets what was freed, and hands out addresses from the start again.
void memory_restart(void);

// Any live allocation in the active device's own memory; NULL if it has none.
struct allocation *memory_draw(struct random *random);

uint64_t memory_in_use(int index);

// True while there is memory that the host and a device can both touch.
bool memory_is_shared_with_host(void);

bool memory_is_open_to(const struct allocation *allocation, int index);

static inline bool memory_is_global(uint64_t address)
{
    return (address - GLOBAL_START) >> GLOBAL_SLOT_BITS < GLOBAL_SLOTS;
}

// The allocation, live or freed, that holds the address; or the one closest to it. Else NULL.
struct allocation *memory_find(uint64_t address);
struct allocation *memory_find_nearest(uint64_t address);

// As memory_find, but the address may also be the end, as that of an empty array is.
struct allocation *memory_find_reaching(uint64_t address);

// For reports: `the variable counts`, `allocation 3`, `the piece "hits" of allocation 3`.
struct description {
    char text[192];
};

struct description memory_describe(const struct allocation *allocation);

// `state` is empty, or a word and a space.
struct description memory_describe_piece(const struct allocation *root, const char *name,
                                         const char *state);
