#include "vgpu/checks/shadow.h"

#include "core/memory.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/backing.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE ((size_t)128 << 10)
#define FIRST_TABLE_SIZE 64

static void *take_zeros(struct shadow *shadow, size_t size)
{
    if (shadow->spare_size < size) {
        void **chunk = backing_take(CHUNK_SIZE, BACKING_ANY_CONTENT);
        if (!chunk)
            report_limit("the host has no memory left for the shadow of a grid's accesses");
        *chunk = shadow->chunks;
        shadow->chunks = chunk;
        shadow->spare = (uint8_t *)(chunk + 1);
        shadow->spare_size = CHUNK_SIZE - sizeof *chunk;
    }
    shadow->spare_size -= size;
    shadow->spare += size;
    return memset(shadow->spare - size, 0, size);
}

void shadow_open(struct shadow *shadow)
{
    *shadow = (struct shadow){.table = memory_allocate(FIRST_TABLE_SIZE, sizeof *shadow->table),
                              .mask = FIRST_TABLE_SIZE - 1};
}

static void grow_table(struct shadow *shadow)
{
    struct sheet *before = shadow->table;
    size_t count = shadow->mask + 1;
    shadow->table = memory_allocate(4 * count, sizeof *shadow->table);
    shadow->mask = 4 * count - 1;
    for (size_t slot = 0; slot < count; slot++)
        if (before[slot].pages)
            *shadow_slot(shadow, before[slot].host) = before[slot];
    free(before);
}

struct page *shadow_add_sheet(struct shadow *shadow, uintptr_t at)
{
    if (4 * shadow->count++ > shadow->mask)
        grow_table(shadow);
    struct page *pages = take_zeros(shadow, SHEET_PAGES * sizeof *pages);
    *shadow_slot(shadow, at) = (struct sheet){at - at % SHEET_SIZE, pages};
    return pages;
}

static size_t cell_count(const struct page *page)
{
    return SHADOW_PAGE_SIZE >> page->shift;
}

struct record *shadow_add_plane(struct shadow *shadow, struct page *page, enum plane plane)
{
    page->planes[plane] = take_zeros(shadow, cell_count(page) * sizeof(struct record));
    page->used |= (uint8_t)(1U << plane);
    return page->planes[plane];
}

void shadow_split(struct shadow *shadow, struct page *page, uint8_t shift)
{
    int steps = page->shift - shift;
    page->shift = shift;
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        const struct record *wide = page->planes[plane];
        struct record *narrow = wide ? shadow_add_plane(shadow, page, plane) : NULL;
        for (size_t cell = 0; narrow && cell < cell_count(page); cell++)
            narrow[cell] = wide[cell >> steps];
    }
}

void shadow_forget(struct shadow *shadow, const void *host, size_t size)
{
    for (uintptr_t next = (uintptr_t)host; next < (uintptr_t)host + size;
         next += SHADOW_PAGE_SIZE) {
        struct page *page = shadow_page(shadow, next);
        for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
            if (page->planes[plane])
                memset(page->planes[plane], 0, cell_count(page) * sizeof(struct record));
    }
}

void shadow_close(struct shadow *shadow)
{
    free(shadow->table);
    for (void **chunk = shadow->chunks, **before; chunk; chunk = before) {
        before = *chunk;
        backing_release(chunk, CHUNK_SIZE);
    }
}

// Of a cell's records in these planes, the one that conflicts with most.
static struct record weakest(const struct page *page, size_t cell, enum plane first, enum plane end)
{
    struct record found = {0};
    for (enum plane plane = first; plane < end; plane++) {
        struct record next = page->planes[plane] ? page->planes[plane][cell] : found;
        if (!found.era || (next.era && next.strength < found.strength && !next.silent))
            found = next;
    }
    return found;
}

static bool continues(const struct extent *last, const struct extent *next)
{
    return last->host + last->size == next->host && last->address + last->size == next->address &&
           last->place == next->place && last->strong == next->strong &&
           last->silent == next->silent;
}

static void add_extents(const struct page *page, uintptr_t host, const struct kernel_image *image,
                        enum plane first, enum plane end, struct extent **extents, size_t *count)
{
    if (!(page->used & ((1U << end) - (1U << first))) || !page->address)
        return;
    for (size_t cell = 0; cell < cell_count(page); cell++) {
        struct record record = weakest(page, cell, first, end);
        if (!record.era)
            continue;
        struct extent next = {.host = (const uint8_t *)host + (cell << page->shift),
                              .address = page->address + (cell << page->shift),
                              .size = 1U << page->shift,
                              .place = &image->places[image->sites[record.site].place],
                              .strong = record.strength == STRENGTH_VOLATILE ||
                                        record.strength == STRENGTH_DEVICE,
                              .silent = record.silent};
        if (*count && continues(&(*extents)[*count - 1], &next))
            (*extents)[*count - 1].size += next.size;
        else
            *APPEND(*extents, *count) = next;
    }
}

static int compare_sheets(const void *left, const void *right)
{
    uintptr_t a = ((const struct sheet *)left)->host, b = ((const struct sheet *)right)->host;
    return (a > b) - (a < b);
}

struct footprint shadow_footprint(const struct shadow *shadow, const struct kernel_image *image)
{
    struct footprint footprint = {0};
    struct sheet *sheets = NULL;
    size_t count = 0;
    for (size_t slot = 0; slot <= shadow->mask; slot++)
        if (shadow->table[slot].pages)
            *APPEND(sheets, count) = shadow->table[slot];
    if (count)
        qsort(sheets, count, sizeof *sheets, compare_sheets);
    for (size_t i = 0; i < count * SHEET_PAGES; i++) {
        const struct page *page = &sheets[i / SHEET_PAGES].pages[i % SHEET_PAGES];
        uintptr_t host = sheets[i / SHEET_PAGES].host + i % SHEET_PAGES * SHADOW_PAGE_SIZE;
        add_extents(page, host, image, PLANE_STORE, PLANE_READ, &footprint.writes,
                    &footprint.write_count);
        add_extents(page, host, image, PLANE_READ, PLANE_COUNT, &footprint.reads,
                    &footprint.read_count);
    }
    free(sheets);
    return footprint;
}

void footprint_free(struct footprint *footprint)
{
    free(footprint->reads);
    free(footprint->writes);
    *footprint = (struct footprint){0};
}
