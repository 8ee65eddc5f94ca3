// Hints on managed memory. It never moves, so they are only checked, kept and told back.
#include "vgpu/api/capture.h"

#include "core/memory.h"

#define PAGE_SIZE 4096

// A place is 0 for none, 1 for the host, or 2 more than a device's index.
#define PLACE_OF_ID(id) ((uint8_t)((id)-cudaInvalidDeviceId))
#define ID_OF_PLACE(place) ((place) + cudaInvalidDeviceId)

struct page {
    uint32_t accessed_by; // a bit for each place
    uint8_t preferred, prefetched;
    bool read_mostly;
};

struct pages {
    struct page *first, *end;
};

static cudaError_t find_pages(const void *pointer, size_t size, struct pages *pages)
{
    struct allocation *allocation = memory_find((uintptr_t)pointer);
    if (!allocation || !allocation->live || allocation->kind != MEMORY_MANAGED)
        return cudaErrorInvalidValue;
    uint64_t offset = (uintptr_t)pointer - allocation->start;
    if (!size || size > allocation->size - offset)
        return cudaErrorInvalidValue;
    if (!allocation->advice)
        allocation->advice = memory_allocate(allocation->size / PAGE_SIZE + 1, sizeof(struct page));
    struct page *all = allocation->advice;
    *pages = (struct pages){all + offset / PAGE_SIZE, all + (offset + size - 1) / PAGE_SIZE + 1};
    return cudaSuccess;
}

static cudaError_t find_place(struct cudaMemLocation location, uint8_t *place)
{
    if (location.type == cudaMemLocationTypeDevice)
        return WITH_DEVICE(location.id, API_RESULT(place, PLACE_OF_ID(location.id)));
    *place = PLACE_OF_ID(cudaCpuDeviceId);
    return location.type && location.type <= cudaMemLocationTypeHostNumaCurrent
               ? cudaSuccess
               : cudaErrorInvalidValue;
}

static cudaError_t advise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location)
{
    struct pages pages;
    uint8_t place = 0;
    TRY(find_pages(pointer, size, &pages));
    if (advice < cudaMemAdviseSetReadMostly || advice > cudaMemAdviseUnsetAccessedBy)
        return cudaErrorInvalidValue;
    if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy)
        TRY(find_place(location, &place));
    for (struct page *page = pages.first; page < pages.end; page++) {
        if (advice <= cudaMemAdviseUnsetReadMostly)
            page->read_mostly = advice == cudaMemAdviseSetReadMostly;
        else if (advice <= cudaMemAdviseUnsetPreferredLocation)
            page->preferred = place;
        else if (advice == cudaMemAdviseSetAccessedBy)
            page->accessed_by |= 1U << place;
        else
            page->accessed_by &= ~(1U << place);
    }
    return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location)
{
    return API_CALL(advise(pointer, size, advice, location));
}

static cudaError_t prefetch(const void *pointer, size_t size, struct cudaMemLocation location,
                            cudaStream_t stream)
{
    struct pages pages;
    uint8_t place;
    TRY(stream_open(stream, &stream));
    TRY(find_pages(pointer, size, &pages));
    TRY(find_place(location, &place));
    for (struct page *page = pages.first; page < pages.end; page++)
        page->prefetched = place;
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream)
{
    return API_CALL(flags ? cudaErrorInvalidValue : prefetch(pointer, size, location, stream));
}

static cudaError_t attach(cudaStream_t stream, const void *pointer, size_t size, unsigned flags)
{
    TRY(stream_open_uncaptured(stream, &stream));
    const struct allocation *allocation = memory_find((uintptr_t)pointer);
    bool whole = allocation && allocation->live && allocation->kind == MEMORY_MANAGED &&
                 (!size || (size == allocation->size && allocation->start == (uintptr_t)pointer));
    bool known = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                 (flags == cudaMemAttachSingle && !stream->legacy);
    return whole && known ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size,
                                     unsigned flags)
{
    return API_CALL(attach(stream, pointer, size, flags));
}

// What holds for every page.
static struct page common_to(struct pages pages)
{
    struct page common = *pages.first;
    for (const struct page *page = pages.first; page < pages.end; page++) {
        common.accessed_by &= page->accessed_by;
        common.read_mostly &= page->read_mostly;
        common.preferred = page->preferred == common.preferred ? page->preferred : 0;
        common.prefetched = page->prefetched == common.prefetched ? page->prefetched : 0;
    }
    return common;
}

static int type_of(uint8_t place)
{
    return !place                                  ? cudaMemLocationTypeInvalid
           : ID_OF_PLACE(place) == cudaCpuDeviceId ? cudaMemLocationTypeHost
                                                   : cudaMemLocationTypeDevice;
}

static cudaError_t tell(int *values, size_t size, enum cudaMemRangeAttribute attribute,
                        const void *pointer, size_t range_size)
{
    struct pages pages;
    TRY(find_pages(pointer, range_size, &pages));
    struct page page = common_to(pages);
    const int answers[] = {
        [cudaMemRangeAttributeReadMostly] = page.read_mostly,
        [cudaMemRangeAttributePreferredLocation] = ID_OF_PLACE(page.preferred),
        [cudaMemRangeAttributePreferredLocationId] = ID_OF_PLACE(page.preferred),
        [cudaMemRangeAttributePreferredLocationType] = type_of(page.preferred),
        [cudaMemRangeAttributeLastPrefetchLocation] = ID_OF_PLACE(page.prefetched),
        [cudaMemRangeAttributeLastPrefetchLocationId] = ID_OF_PLACE(page.prefetched),
        [cudaMemRangeAttributeLastPrefetchLocationType] = type_of(page.prefetched)};
    if (!values || !size || size % sizeof *values || !attribute || attribute >= COUNT_OF(answers))
        return cudaErrorInvalidValue;
    if (attribute != cudaMemRangeAttributeAccessedBy)
        return size == sizeof *values ? API_RESULT(values, answers[attribute])
                                      : cudaErrorInvalidValue;
    for (size_t i = 0; i < size / sizeof *values; i++, page.accessed_by &= page.accessed_by - 1)
        values[i] = ID_OF_PLACE(page.accessed_by ? __builtin_ctz(page.accessed_by) : 0);
    return cudaSuccess;
}

cudaError_t cudaMemRangeGetAttribute(void *value, size_t size, enum cudaMemRangeAttribute attribute,
                                     const void *pointer, size_t range_size)
{
    return API_CALL(tell(value, size, attribute, pointer, range_size));
}

cudaError_t cudaMemRangeGetAttributes(void **values, size_t *sizes,
                                      enum cudaMemRangeAttribute *attributes, size_t count,
                                      const void *pointer, size_t range_size)
{
    if (!values || !sizes || !attributes)
        return API_CALL(cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++)
        TRY(cudaMemRangeGetAttribute(values[i], sizes[i], attributes[i], pointer, range_size));
    return cudaSuccess;
}
