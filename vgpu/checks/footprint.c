#include "vgpu/checks/footprint.h"

#include "core/memory.h"
#include "vgpu/checks/shadow.h"
#include "vgpu/device/memory.h"

#include <stdlib.h>

// A piece has the number of its allocation. Variables have none, and only their addresses differ.
static uint64_t owner_of(uint64_t address)
{
    const struct allocation *allocation = memory_find_nearest(address);
    if (!allocation)
        return 0;
    return allocation->name && !allocation->piece ? allocation->start : allocation->number;
}

void footprint_add(struct footprint *footprint, enum use kind, uint64_t address,
                   const uint8_t *backing, uint64_t size)
{
    struct spans *spans = &footprint->by_kind[kind];
    *APPEND(spans->items, spans->count) = (struct span){.start = (uintptr_t)backing,
                                                        .end = (uintptr_t)backing + size,
                                                        .address = address,
                                                        .owner = owner_of(address)};
}

static int compare_starts(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void put_in_order(struct spans *spans)
{
    if (spans->count < 2)
        return;
    qsort(spans->items, spans->count, sizeof *spans->items, compare_starts);
    size_t kept = 1;
    for (size_t i = 1; i < spans->count; i++) {
        struct span span = spans->items[i];
        uintptr_t start = MAX(span.start, spans->items[kept - 1].end);
        span.address += start - span.start;
        span.start = start;
        if (span.start < span.end)
            spans->items[kept++] = span;
    }
    spans->count = kept;
}

void footprint_put_in_order(struct footprint *footprint)
{
    for (enum use kind = 0; kind < USE_COUNT; kind++)
        put_in_order(&footprint->by_kind[kind]);
}

// The last span, if these bytes follow it directly; else NULL.
static struct span *ending_at(struct spans spans, uintptr_t start, uint64_t address)
{
    struct span *last = spans.count ? &spans.items[spans.count - 1] : NULL;
    return last && last->end == start && last->address + (start - last->start) == address ? last
                                                                                          : NULL;
}

static unsigned planes_of(enum use kind)
{
    return kind == USE_WRITE ? WRITE_PLANES : READ_PLANES;
}

static void outline_sheet(struct footprint *footprint, enum use kind, struct sheet sheet)
{
    for (size_t i = 0; i < SHEET_PAGES; i++) {
        const struct page *page = &sheet.pages[i];
        if (!page->address || !(page->used & planes_of(kind)))
            continue;
        uintptr_t start = sheet.host + i * SHADOW_PAGE_SIZE;
        struct span *last = ending_at(footprint->by_kind[kind], start, page->address);
        if (last)
            last->end += SHADOW_PAGE_SIZE;
        else
            footprint_add(footprint, kind, page->address, (const uint8_t *)start, SHADOW_PAGE_SIZE);
    }
}

// Memory that the program has registered need not fill its pages, so a page tells no owner.
static bool has_registered(struct spans spans)
{
    for (size_t i = 0; i < spans.count; i++)
        if (!memory_is_global(spans.items[i].address))
            return true;
    return false;
}

struct footprint footprint_outline(struct shadow *shadow, const struct kernel_image *image)
{
    struct footprint footprint = {.shadow = memory_copy(shadow, sizeof *shadow), .image = image};
    *shadow = (struct shadow){0};
    struct sheet *sheets = shadow_list_sheets(footprint.shadow);
    for (size_t i = 0; i < footprint.shadow->count; i++) {
        outline_sheet(&footprint, USE_READ, sheets[i]);
        outline_sheet(&footprint, USE_WRITE, sheets[i]);
    }
    free(sheets);
    if (has_registered(footprint.by_kind[USE_READ]) || has_registered(footprint.by_kind[USE_WRITE]))
        footprint_make_exact(&footprint);
    return footprint;
}

// Of a cell's records in these planes, the one that conflicts with most.
static struct record weakest(const struct page *page, size_t cell, unsigned planes)
{
    struct record found = {0};
    for (planes &= page->used; planes; planes &= planes - 1) {
        struct record next = page->planes[__builtin_ctz(planes)][cell];
        if (!found.era || (next.era && next.strength < found.strength && !next.silent))
            found = next;
    }
    return found;
}

static void add_cells(struct footprint *footprint, enum use kind, uintptr_t host, uint64_t owner)
{
    const struct page *page = shadow_page(footprint->shadow, host);
    const struct kernel_image *image = footprint->image;
    for (size_t offset = 0, width = 1U << page->shift; offset < SHADOW_PAGE_SIZE; offset += width) {
        struct record record = weakest(page, offset >> page->shift, planes_of(kind));
        if (!record.era)
            continue;
        bool strong = record.strength == STRENGTH_VOLATILE || record.strength == STRENGTH_DEVICE;
        struct spans *spans = &footprint->by_kind[kind + strong];
        struct span next = {.start = host + offset,
                            .end = host + offset + width,
                            .address = page->address + offset,
                            .owner = owner,
                            .place = &image->places[image->sites[record.site].place],
                            .silent = record.silent};
        struct span *last = ending_at(*spans, next.start, next.address);
        if (last && last->place == next.place && last->silent == next.silent) {
            last->end = next.end;
            continue;
        }
        if (!memory_is_global(next.address))
            next.owner = owner_of(next.address);
        *APPEND(spans->items, spans->count) = next;
    }
}

// The owners come from the outline, since the allocations may be gone by now.
static void fill_in(struct footprint *footprint, enum use kind)
{
    struct spans outline = footprint->by_kind[kind];
    footprint->by_kind[kind] = (struct spans){0};
    for (const struct span *span = outline.items; outline.count--; span++)
        for (uintptr_t host = span->start; host < span->end; host += SHADOW_PAGE_SIZE)
            add_cells(footprint, kind, host, span->owner);
    free(outline.items);
}

static void drop_shadow(struct footprint *footprint)
{
    if (footprint->shadow)
        shadow_close(footprint->shadow);
    free(footprint->shadow);
    footprint->shadow = NULL;
}

void footprint_make_exact(struct footprint *footprint)
{
    if (!footprint->shadow)
        return;
    fill_in(footprint, USE_READ);
    fill_in(footprint, USE_WRITE);
    drop_shadow(footprint);
}

size_t footprint_count_spans(const struct footprint *footprint)
{
    size_t count = 0;
    for (enum use kind = 0; kind < USE_COUNT; kind++)
        count += footprint->by_kind[kind].count;
    return count;
}

size_t footprint_shadow_size(const struct footprint *footprint)
{
    return footprint->shadow ? footprint->shadow->size : 0;
}

void footprint_free(struct footprint *footprint)
{
    for (enum use kind = 0; kind < USE_COUNT; kind++)
        free(footprint->by_kind[kind].items);
    drop_shadow(footprint);
    *footprint = (struct footprint){0};
}
