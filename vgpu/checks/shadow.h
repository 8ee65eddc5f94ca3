// What one grid has done to shared and global memory: a few of the accesses to each cell. Pages
// come into being as they are touched, and go with the grid. They are found by the host's pointer,
// since one piece of backing can have several device addresses.
#pragma once

#include "vgpu/checks/footprint.h"

#include <stddef.h>

// No two allocations, and no two blocks' shared memory, have backing in one page.
#define SHADOW_PAGE_SIZE 256U

#define RECORD_SITES (1U << 18)

// An access. None has the era 0.
struct record {
    uint64_t era : 32;
    uint64_t rank : 10;    // of the thread in its block; the era tells the block
    uint64_t site : 18;    // whose place is to blame
    uint64_t strength : 2; // enum strength
    uint64_t polls : 1;
    uint64_t silent : 1; // a store of the value that was there
};

// A page has a record for each cell in each of these. The pairs keep two accesses that nothing
// orders, as far apart as were seen: whoever is ordered after both by barriers is after all.
enum plane {
    PLANE_STORE,  // the last plain store that changed the value
    PLANE_UPDATE, // a pair: the atomic, volatile and silent stores since
    PLANE_READ = PLANE_UPDATE + 2,
    PLANE_COUNT = PLANE_READ + 2,
};

struct page {
    uintptr_t host;
    uint64_t address; // on the device; 0 in shared memory
    uint8_t shift;    // a cell is as wide as the narrowest access so far
    uint8_t used;     // a bit for each plane that exists
    struct record *planes[PLANE_COUNT];
};

// {0} is empty.
struct shadow {
    struct page **table;
    size_t mask, count;
    uint8_t *spare; // the rest of the latest chunk
    size_t spare_size;
    void **chunks; // each starts with a pointer to the one before
};

static inline size_t shadow_slot(const struct shadow *shadow, uintptr_t host)
{
    size_t slot = (size_t)(host * UINT64_C(0x9E3779B97F4A7C15) >> 36) & shadow->mask;
    while (shadow->table[slot] && shadow->table[slot]->host != host)
        slot = (slot + 1) & shadow->mask;
    return slot;
}

// The page that starts at `host`, or NULL.
static inline struct page *shadow_find(const struct shadow *shadow, uintptr_t host)
{
    return shadow->table ? shadow->table[shadow_slot(shadow, host)] : NULL;
}

struct page *shadow_add_page(struct shadow *shadow, uintptr_t host);
struct record *shadow_add_plane(struct shadow *shadow, struct page *page, enum plane plane);

// Narrows the page's cells; each part of a cell inherits its records.
void shadow_split(struct shadow *shadow, struct page *page, uint8_t shift);

// For backing that is given up while the grid runs.
void shadow_forget(struct shadow *shadow, const void *host, size_t size);

struct footprint shadow_footprint(const struct shadow *shadow, const struct kernel_image *image);
void shadow_free(struct shadow *shadow);
