#include "vgpu/checks/shadow.h"

#include "core/memory.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/backing.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE ((size_t)32 << 10)
#define FIRST_TABLE_SIZE 64

static void *take_zeros(struct shadow *shadow, size_t size)
{
    if (shadow->spare_size < size) {
        void **chunk = backing_take(CHUNK_SIZE, BACKING_ANY_CONTENT);
        if (!chunk)
            report_limit("the host has no memory left for the shadow of a grid's accesses");
        *chunk = shadow->chunks;
        shadow->chunks = chunk;
        shadow->size += CHUNK_SIZE;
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

static int compare_sheets(const void *left, const void *right)
{
    uintptr_t a = ((const struct sheet *)left)->host, b = ((const struct sheet *)right)->host;
    return (a > b) - (a < b);
}

struct sheet *shadow_list_sheets(const struct shadow *shadow)
{
    struct sheet *sheets = memory_allocate(shadow->count, sizeof *sheets);
    for (size_t slot = 0, count = 0; count < shadow->count; slot++)
        if (shadow->table[slot].pages)
            sheets[count++] = shadow->table[slot];
    qsort(sheets, shadow->count, sizeof *sheets, compare_sheets);
    return sheets;
}
