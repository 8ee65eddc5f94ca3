// NVTX's memory annotations. NVTX is compiled into the program, and hands its calls to the library
// that the environment names. Not every toolkit has its headers, so the layouts stand here.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Names this library in the environment, in place of any profiler.
void nvtx_attach(void);

#define NVTX_MEMORY_MODULE 1
#define NVTX_MEMORY_LAYOUTS 0x0102

struct nvtx_module {
    uint16_t version, size, id, layouts;
    size_t segment_count;
    struct nvtx_segment {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
};

int InitializeInjectionNvtxExtension(const struct nvtx_module *module);

enum { NVTX_VIRTUAL_ADDRESSES = 1 };
enum { NVTX_SUBALLOCATOR = 1 };
enum { NVTX_ASCII = 1, NVTX_WIDE = 2 };
enum { NVTX_READ = 1, NVTX_WRITE = 2, NVTX_ATOMIC = 4, NVTX_RESET = 8 };

struct nvtx_range {
    size_t size;
    uint64_t address;
};

// Each description opens with its version and size, and most go on with a type of memory or of
// reference. A region's handle is its address here, so both types of reference read the same.
struct nvtx_head {
    uint16_t layouts, size;
    uint32_t type;
};

struct nvtx_list {
    size_t count, stride;
    const char *items;
};

struct nvtx_heap {
    struct nvtx_head head;
    uint32_t usage, type;
    size_t range_size;
    const struct nvtx_range *range;
    uint32_t category, name_type;
    const void *name;
};

// Of ranges to resize or to mark as set, of addresses to unregister, or of names.
struct nvtx_batch {
    struct nvtx_head head;
    struct nvtx_list list;
};

// Of ranges to register in a heap, or of permissions; only the former has `handles`.
struct nvtx_batch_for {
    struct nvtx_head head;
    uintptr_t owner;
    struct nvtx_list list;
    uint64_t *handles;
};

struct nvtx_name {
    uint32_t reference_type, name_type;
    uint64_t address;
    const void *name;
};

struct nvtx_permission {
    uint32_t flags, reference_type;
    uint64_t address;
};
