#include "vgpu/checks/pooling.h"

#include "core/journal.h"
#include "core/json.h"
#include "core/memory.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/pieces.h"

#include <string.h>

// Pointers that lie closer are more likely a shifted view of one array.
#define SEPARATE_ARRAYS 64

// An array that is copied in chunks gives two lengths.
#define SEPARATE_COPIES 3

// Allocators round up to a power of two or of eight.
#define BINNED_ALLOCATIONS 4
#define WIDEST_BIN 8

enum sign { SIGN_ARGUMENTS, SIGN_COPIES, SIGN_BINS, SIGN_EVENTS, SIGN_COUNT };

// The copies of an allocation that differ in both place and length.
static struct usage {
    uint64_t owner;
    size_t count;
    uint64_t starts[SEPARATE_COPIES], sizes[SEPARATE_COPIES];
} usages[256];

// A caching allocator gives each new block an event, to learn when it may hand it out again.
static struct {
    uint64_t latest; // allocation, unless work or an event has come since
    uint64_t first, count, bins;
} guarded;

static bool told[SIGN_COUNT];

static PRINTF_LIKE(2) void tell(enum sign sign, const char *format, ...)
{
    if (told[sign])
        return;
    told[sign] = true;
    struct buffer text = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&text, format, list);
    va_end(list);
    journal_append("pooling", json_pack("{so}", "sign", json_text(buffer_text(&text))));
    buffer_free(&text);
}

static const struct allocation *find_unparted(uint64_t address)
{
    const struct allocation *found = memory_is_global(address) ? memory_find(address) : NULL;
    return found && found->live && !found->name && !(found->piece && found->piece->divided) ? found
                                                                                            : NULL;
}

static bool is_power_of_two(uint64_t number)
{
    return !(number & (number - 1));
}

void pooling_see_allocation(uint64_t address)
{
    guarded.latest = address;
}

void pooling_see_event(void)
{
    const struct allocation *allocation = find_unparted(guarded.latest);
    if (allocation && is_power_of_two(allocation->size)) {
        guarded.first = guarded.count++ ? guarded.first : allocation->start;
        guarded.bins |= allocation->size;
    }
    guarded.latest = 0;
}

static uint64_t word_at(const uint8_t *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

void pooling_see_launch(const char *kernel, const uint8_t *parameters, size_t size)
{
    guarded.latest = 0;
    if (report_listener)
        return;
    // By now the allocator would have named a piece of its first block.
    if (guarded.count >= BINNED_ALLOCATIONS && !is_power_of_two(guarded.bins) &&
        find_unparted(guarded.first))
        tell(SIGN_EVENTS, "allocations are a power of two in size, and each gets an event");
    for (size_t i = 0; !told[SIGN_ARGUMENTS] && i < size / 8; i++) {
        uint64_t address = word_at(parameters, i);
        const struct allocation *allocation = find_unparted(address);
        for (size_t j = 0; allocation && j < size / 8; j++) {
            uint64_t other = word_at(parameters, j);
            if (other >= address + SEPARATE_ARRAYS && other < allocation->start + allocation->size)
                tell(SIGN_ARGUMENTS, "%s takes several pointers into %s", kernel,
                     memory_describe(allocation).text);
        }
    }
}

static void see_first_transfer(const struct allocation *allocation, uint64_t address, uint64_t size)
{
    static uint64_t binned, others, bins;
    if (address == allocation->start && is_power_of_two(allocation->size) &&
        size < allocation->size && size > allocation->size / WIDEST_BIN) {
        binned++;
        bins |= allocation->size;
    } else {
        others++;
    }
    if (binned >= BINNED_ALLOCATIONS && binned > others && !is_power_of_two(bins))
        tell(SIGN_BINS,
             "most allocations are a power of two in size, and larger than their copies");
}

void pooling_see_transfer(uint64_t address, uint64_t size)
{
    const struct allocation *allocation = report_listener ? NULL : find_unparted(address);
    if (!allocation || allocation->kind == MEMORY_PINNED)
        return;
    struct usage *usage = &usages[(allocation->start >> GLOBAL_SLOT_BITS) % COUNT_OF(usages)];
    if (usage->owner != allocation->start) {
        *usage = (struct usage){.owner = allocation->start};
        see_first_transfer(allocation, address, size);
    }
    if (usage->count == SEPARATE_COPIES || size == allocation->size)
        return;
    for (size_t i = 0; i < usage->count; i++)
        if (usage->starts[i] == address || usage->sizes[i] == size)
            return;
    usage->starts[usage->count] = address;
    usage->sizes[usage->count++] = size;
    if (usage->count == SEPARATE_COPIES)
        tell(SIGN_COPIES, "copies of different lengths start at different places in %s",
             memory_describe(allocation).text);
}
