#include "vgpu/device/memory.h"

#include "core/memory.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/device.h"

#include <string.h>
#include <sys/mman.h>

#define SLOT_SIZE (UINT64_C(1) << GLOBAL_SLOT_BITS)
#define RESERVATION (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

// An area hands out its slots in steps of the golden ratio of its size, which keeps any number of
// them about as far apart as they can be: 100 allocations lie over 100 GiB from each other.
struct area {
    uint32_t first, count;
    uint32_t step; // has no factor in common with the count
    uint64_t turn;
};

// Variables have an area to themselves, so loading a module moves no other address.
static struct area heap = {0, 98304, 60755, 0};
static struct area variables = {98304, 32768, 20251, 0};

static struct region *const table = (struct region *)TABLE_START;
static struct allocation records[GLOBAL_SLOTS]; // by first slot
static uint64_t heap_turns_used, heap_number, bytes_in_use;

bool memory_reserve(struct error *error)
{
    size_t table_size = GLOBAL_SLOTS * sizeof *table;
    void *start = (void *)GLOBAL_START;
    if (mmap(start, TABLE_START + table_size - GLOBAL_START, PROT_NONE,
             RESERVATION | MAP_FIXED_NOREPLACE, -1, 0) == start &&
        mprotect(table, table_size, PROT_READ | PROT_WRITE) == 0)
        return true;
    return fail_errno(error, "cannot reserve 32 TiB of addresses for the virtual GPU (is there a "
                             "limit on virtual memory?)");
}

static uint32_t slot_at(const struct area *area, uint64_t turn)
{
    return area->first + (uint32_t)((turn + 1) * area->step % area->count);
}

static uint64_t address_of_slot(uint32_t slot)
{
    return GLOBAL_START + slot * SLOT_SIZE;
}

static uint32_t slots_for(uint64_t size)
{
    return (uint32_t)(size / SLOT_SIZE) + 1;
}

// A record may have been used again since an entry of the table pointed to it.
static struct allocation *owner_of(uint32_t slot)
{
    struct allocation *owner = slot < GLOBAL_SLOTS ? &records[table[slot].owner] : NULL;
    return owner && address_of_slot(slot) - owner->start <= owner->size ? owner : NULL;
}

// With an empty slot on either side.
static bool is_vacant(const struct area *area, uint32_t first, uint32_t count)
{
    if (first == area->first || first + count >= area->first + area->count)
        return false;
    for (uint32_t slot = first - 1; slot <= first + count; slot++)
        if (owner_of(slot) && owner_of(slot)->live)
            return false;
    return true;
}

static uint32_t find_vacancy(struct area *area, uint32_t count)
{
    for (uint32_t tries = 0; tries < area->count; tries++) {
        uint32_t slot = slot_at(area, area->turn++);
        if (is_vacant(area, slot, count))
            return slot;
    }
    return 0;
}

// The host can touch pinned and managed memory, so it really lies at its device address.
static uint8_t *take_backing(enum memory_kind kind, uint64_t start, uint64_t size, int fill)
{
    if (kind == MEMORY_DEVICE)
        return backing_take(size, fill);
    if (mprotect((void *)start, MAX(size, 1), PROT_READ | PROT_WRITE) != 0)
        return NULL;
    return fill ? memset((void *)start, fill, size) : (uint8_t *)start;
}

struct allocation *memory_take(enum memory_kind kind, uint64_t size, const char *variable_name)
{
    if (size > DEVICE_MEMORY - (kind == MEMORY_DEVICE ? bytes_in_use : 0))
        return NULL;
    uint32_t first = find_vacancy(variable_name ? &variables : &heap, slots_for(size));
    heap_turns_used = MAX(heap_turns_used, MIN(heap.turn, heap.count));
    uint64_t start = address_of_slot(first);
    uint8_t *host =
        first ? take_backing(kind, start, size, variable_name ? 0 : device_fill_byte()) : NULL;
    if (!host)
        return NULL;

    struct allocation *allocation = &records[first];
    *allocation = (struct allocation){
        start,           size, host, kind, true, variable_name, variable_name ? 0 : ++heap_number,
        .on_heap = false};
    for (uint32_t slot = first; slot < first + slots_for(size); slot++)
        table[slot] =
            (struct region){.start = start, .to_host = (uintptr_t)host - start, .owner = first};
    bytes_in_use += kind == MEMORY_DEVICE ? size : 0;
    return allocation;
}

void memory_release(struct allocation *allocation)
{
    allocation->live = false;
    device.heap_used -= allocation->on_heap ? allocation->size : 0;
    if (allocation->kind == MEMORY_DEVICE) {
        backing_release(allocation->host, allocation->size);
        bytes_in_use -= allocation->size;
    } else {
        // If this fails the pages merely stay; the record says that they are freed.
        (void)mmap(allocation->host, MAX(allocation->size, 1), PROT_NONE, RESERVATION | MAP_FIXED,
                   -1, 0);
    }
}

void memory_release_all(void)
{
    for (uint64_t turn = 0; turn < heap_turns_used; turn++)
        if (records[slot_at(&heap, turn)].live)
            memory_release(&records[slot_at(&heap, turn)]);
}

void memory_restart(void)
{
    uint64_t used = heap_turns_used;
    heap.turn = heap_turns_used = heap_number = 0;
    for (uint64_t turn = 0; turn < used; turn++) {
        struct allocation *allocation = &records[slot_at(&heap, turn)];
        if (allocation->live) {
            heap_turns_used = turn + 1;
            heap_number = MAX(heap_number, allocation->number);
        } else {
            *allocation = (struct allocation){0};
        }
    }
}

uint64_t memory_in_use(void)
{
    return bytes_in_use;
}

static uint32_t slot_of(uint64_t address)
{
    return (uint32_t)((address - GLOBAL_START) >> GLOBAL_SLOT_BITS);
}

struct allocation *memory_find(uint64_t address)
{
    struct allocation *owner = memory_is_global(address) ? owner_of(slot_of(address)) : NULL;
    return owner && address - owner->start < owner->size ? owner : NULL;
}

struct allocation *memory_find_nearest(uint64_t address)
{
    uint32_t slot = slot_of(address);
    for (uint32_t distance = 0; memory_is_global(address) && distance < GLOBAL_SLOTS; distance++) {
        if (owner_of(slot - distance))
            return owner_of(slot - distance);
        if (owner_of(slot + distance))
            return owner_of(slot + distance);
    }
    return NULL;
}
