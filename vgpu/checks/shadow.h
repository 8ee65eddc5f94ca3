// What one grid has done to shared and global memory: a few of the accesses to each cell. Pages
// come into being as they are touched, and go with the grid. They are found by the host's pointer,
// since one piece of backing can have several device addresses.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

#include <stddef.h>

// No two allocations, and no two blocks' shared memory, have backing in one page.
#define SHADOW_PAGE_SIZE 256U

#define RECORD_ERAS (1U << 31)
#define RECORD_SITES (1U << 17)

// Who else is known to have read a cell since the first of its pair of reads.
enum company { COMPANY_NONE, COMPANY_OF_WARPS, COMPANY_OF_BLOCKS };

// An access. None has the era 0.
struct record {
    uint64_t era : 31;
    uint64_t rank : 10;    // of the thread in its block; the era tells the block
    uint64_t site : 17;    // whose place is to blame
    uint64_t strength : 2; // enum strength
    uint64_t polls : 1;
    uint64_t silent : 1; // a store of the value that was there
    uint64_t company : 2;
};

// A page has a record for each cell in each of these. The pairs keep two accesses that nothing
// orders, as far apart as were seen: whoever is ordered after both by barriers is after all.
enum plane {
    PLANE_STORE,  // the last plain store that changed the value
    PLANE_UPDATE, // a pair: the atomic, volatile and silent stores since
    PLANE_READ = PLANE_UPDATE + 2,
    PLANE_COUNT = PLANE_READ + 2,
};

#define WRITE_PLANES ((1U << PLANE_READ) - 1)
#define READ_PLANES ((1U << PLANE_COUNT) - (1U << PLANE_READ))

struct page {
    struct record *planes[PLANE_COUNT];
    uint64_t address; // on the device; 0 in shared memory
    uint8_t shift;    // a cell is as wide as the narrowest access so far
    uint8_t used;     // a bit for each plane that exists
};

// Pages are found in sheets, so that the table of them stays in the processor's cache.
#define SHEET_PAGES 64U
#define SHEET_SIZE (SHEET_PAGES * SHADOW_PAGE_SIZE)

struct sheet {
    uintptr_t host;
    struct page *pages; // NULL in an empty slot
};

struct shadow {
    struct sheet *table;
    size_t mask, count;
    uint8_t *spare; // the rest of the latest chunk
    size_t spare_size;
    size_t size;   // of all chunks
    void **chunks; // each starts with a pointer to the one before
};

// {0} can be closed too.
void shadow_open(struct shadow *shadow);
void shadow_close(struct shadow *shadow);

// The sheet for this byte, or the empty slot where it belongs.
static inline struct sheet *shadow_slot(const struct shadow *shadow, uintptr_t at)
{
    uintptr_t host = at - at % SHEET_SIZE;
    size_t slot = (size_t)(host * UINT64_C(0x9E3779B97F4A7C15) >> 36) & shadow->mask;
    while (shadow->table[slot].host != host && shadow->table[slot].pages)
        slot = (slot + 1) & shadow->mask;
    return &shadow->table[slot];
}

struct page *shadow_add_sheet(struct shadow *shadow, uintptr_t at);

// The page of this byte. One that is new has no planes.
static inline struct page *shadow_page(struct shadow *shadow, uintptr_t at)
{
    struct page *pages = shadow_slot(shadow, at)->pages;
    return &(pages ? pages : shadow_add_sheet(shadow, at))[at % SHEET_SIZE / SHADOW_PAGE_SIZE];
}

struct record *shadow_add_plane(struct shadow *shadow, struct page *page, enum plane plane);

// Gives the page's cells this width; each part of a cell inherits its records.
void shadow_split(struct shadow *shadow, struct page *page, uint8_t shift);

// For backing that is given up while the grid runs.
void shadow_forget(struct shadow *shadow, const void *host, size_t size);

// All `count` of them, in the order of `host`, to free().
struct sheet *shadow_list_sheets(const struct shadow *shadow);
