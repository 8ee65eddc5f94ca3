#include "vgpu/checks/birth_shadow.h"

#include "core/memory.h"
#include "vgpu/codegen/prelude/births.h"

#include <search.h>
#include <string.h>

#define PAGE_BYTES 1024U

struct cell {
    uint32_t birth;
    uint8_t value;
};

// Only a page that has held a tag exists.
struct page {
    uintptr_t number; // first, so that a number serves as a key
    struct cell cells[PAGE_BYTES];
};

static void *pages;

static int compare_pages(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

// NULL if there is none, and none is `wanted`.
static struct cell *cell_of(const uint8_t *at, bool wanted)
{
    uintptr_t number = (uintptr_t)at / PAGE_BYTES;
    struct page **found = tfind(&number, &pages, compare_pages), *page = found ? *found : NULL;
    if (!page && wanted) {
        page = memory_allocate(1, sizeof *page);
        page->number = number;
        tsearch(page, &pages, compare_pages);
    }
    return page ? &page->cells[(uintptr_t)at % PAGE_BYTES] : NULL;
}

static uint64_t part_in_page(const uint8_t *at, uint64_t size)
{
    return MIN(size, PAGE_BYTES - (uintptr_t)at % PAGE_BYTES);
}

void birth_shadow_set(const void *at, uint64_t size, uint32_t birth)
{
    for (const uint8_t *next = at; size && (pages || birth);) {
        uint64_t part = part_in_page(next, size);
        struct cell *cells = cell_of(next, birth);
        for (uint64_t i = 0; cells && i < part; i++)
            cells[i] = (struct cell){birth, birth ? next[i] : 0};
        next += part;
        size -= part;
    }
}

void birth_shadow_copy(const void *to, const void *from, uint64_t size)
{
    for (uint64_t done = 0, part; pages && done < size; done += part) {
        const uint8_t *target = (const uint8_t *)to + done, *source = (const uint8_t *)from + done;
        part = part_in_page(target, part_in_page(source, size - done));
        const struct cell *cells = cell_of(source, false);
        if (cells)
            memmove(cell_of(target, true), cells, part * sizeof *cells);
        else
            birth_shadow_set(target, part, 0);
    }
}

// An access is aligned, and so lies in one page.
uint32_t birth_shadow_get(const void *at, const void *value, uint32_t size)
{
    const struct cell *cells = cell_of(at, false);
    uint32_t birth = 0;
    for (uint64_t i = 0; cells && i < part_in_page(at, size); i++) {
        if (cells[i].birth && cells[i].value != ((const uint8_t *)value)[i])
            return 0;
        birth = firmer_birth(birth, cells[i].birth);
    }
    return birth;
}
