#include "vgpu/checks/shadow.h"

#include "core/memory.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/backing.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE ((size_t)128 << 10)
#define FIRST_TABLE_SIZE 512

static void *take_backing(size_t size)
{
    void *memory = backing_take(size, BACKING_ANY_CONTENT);
    if (!memory)
        report_limit("the host has no memory left for the shadow of a grid's accesses");
    return memory;
}

static void *take_zeros(struct shadow *shadow, size_t size)
{
    if (shadow->spare_size < size) {
        void **chunk = take_backing(CHUNK_SIZE);
        *chunk = shadow->chunks;
        shadow->chunks = chunk;
        shadow->spare = (uint8_t *)(chunk + 1);
        shadow->spare_size = CHUNK_SIZE - sizeof *chunk;
    }
    shadow->spare_size -= size;
    shadow->spare += size;
    return memset(shadow->spare - size, 0, size);
}

static size_t slot_count(const struct shadow *shadow)
{
    return shadow->table ? shadow->mask + 1 : 0;
}

static void release_table(const struct shadow *shadow)
{
    if (shadow->table)
        backing_release(shadow->table, slot_count(shadow) * sizeof(void *));
}

static void grow_table(struct shadow *shadow)
{
    struct shadow before = *shadow;
    size_t count = MAX(FIRST_TABLE_SIZE, 4 * slot_count(shadow));
    shadow->table = memset(take_backing(count * sizeof(void *)), 0, count * sizeof(void *));
    shadow->mask = count - 1;
    for (size_t slot = 0; slot < slot_count(&before); slot++)
        if (before.table[slot])
            shadow->table[shadow_slot(shadow, before.table[slot]->host)] = before.table[slot];
    release_table(&before);
}

struct page *shadow_add_page(struct shadow *shadow, uintptr_t host)
{
    if (2 * shadow->count >= slot_count(shadow))
        grow_table(shadow);
    struct page *page = take_zeros(shadow, sizeof *page);
    page->host = host;
    shadow->count++;
    return shadow->table[shadow_slot(shadow, host)] = page;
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
        struct page *page = shadow_find(shadow, next);
        for (enum plane plane = 0; page && plane < PLANE_COUNT; plane++)
            if (page->planes[plane])
                memset(page->planes[plane], 0, cell_count(page) * sizeof(struct record));
    }
}

void shadow_free(struct shadow *shadow)
{
    release_table(shadow);
    for (void **chunk = shadow->chunks, **before; chunk; chunk = before) {
        before = *chunk;
        backing_release(chunk, CHUNK_SIZE);
    }
    *shadow = (struct shadow){0};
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

static void add_extents(const struct page *page, const struct kernel_image *image, enum plane first,
                        enum plane end, struct extent **extents, size_t *count)
{
    if (!(page->used & ((1U << end) - (1U << first))))
        return;
    for (size_t cell = 0; cell < cell_count(page); cell++) {
        struct record record = weakest(page, cell, first, end);
        if (!record.era)
            continue;
        struct extent next = {.host = (const uint8_t *)page->host + (cell << page->shift),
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

static int compare_pages(const void *left, const void *right)
{
    uintptr_t a = (*(struct page *const *)left)->host, b = (*(struct page *const *)right)->host;
    return (a > b) - (a < b);
}

struct footprint shadow_footprint(const struct shadow *shadow, const struct kernel_image *image)
{
    struct footprint footprint = {0};
    struct page **pages = memory_allocate(shadow->count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t slot = 0; slot < slot_count(shadow); slot++)
        if (shadow->table[slot] && shadow->table[slot]->address)
            pages[count++] = shadow->table[slot];
    qsort(pages, count, sizeof(void *), compare_pages);
    for (size_t i = 0; i < count; i++) {
        add_extents(pages[i], image, PLANE_STORE, PLANE_READ, &footprint.writes,
                    &footprint.write_count);
        add_extents(pages[i], image, PLANE_READ, PLANE_COUNT, &footprint.reads,
                    &footprint.read_count);
    }
    free(pages);
    return footprint;
}

void footprint_free(struct footprint *footprint)
{
    free(footprint->reads);
    free(footprint->writes);
    *footprint = (struct footprint){0};
}
