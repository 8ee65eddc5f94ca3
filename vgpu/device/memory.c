#include "vgpu/device/memory.h"

#include "core/memory.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/device.h"
#include "vgpu/device/pieces.h"
#include "vgpu/device/stale.h"
#include "vgpu/device/strikes.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SLOT_SIZE (UINT64_C(1) << GLOBAL_SLOT_BITS)
#define ALIAS_ALIGNMENT 4096

// Of the widest access. The inline check takes the start of a region to be aligned for any.
#define REGION_ALIGNMENT 32

#define RESERVATION (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

// An area hands out its slots in steps of the golden ratio of its size, which keeps any number of
// them about as far apart as they can be: 100 allocations lie over 100 GiB from each other.
struct area {
    uint32_t first, count;
    uint32_t step; // has no factor in common with the count
    uint64_t turn;
    uint64_t turns_used; // the records of later turns are empty
};

// Variables have an area to themselves, so loading a module moves no other address.
static struct area heap = {0, 98304, 60755, 0, 0};
static struct area variables = {98304, 32768, 20251, 0, 0};

// Pieces step through the heap backwards. That keeps them as far from allocations as from each
// other, at addresses that do not depend on how many blocks a caching allocator had to allocate.
static struct area aliases = {0, 98304, 98304 - 60755, 0, 0};

static struct region *const table = (struct region *)TABLE_START;
static struct allocation records[GLOBAL_SLOTS]; // by first slot
static uint64_t heap_number, bytes_in_use[MAX_DEVICES], shared_with_host_count;
static void *registered; // a tree of allocations

// With several devices: the variables in device memory, and whether any lacks its instances.
static struct allocation **instanced;
static size_t instanced_count;
static bool instances_are_due;

bool memory_reserve(struct error *error)
{
    size_t table_size = GLOBAL_SLOTS * sizeof *table;
    void *start = (void *)GLOBAL_START;
    if (mmap(start, TABLE_START + table_size - GLOBAL_START, PROT_NONE,
             RESERVATION | MAP_FIXED_NOREPLACE, -1, 0) == start &&
        mprotect(table, table_size, PROT_READ | PROT_WRITE) == 0)
        return true;
    return fail_errno(error, "cannot reserve 38 TiB of addresses for the virtual GPU (is there a "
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
    if (!owner)
        return NULL;
    uint64_t lead = owner->start % SLOT_SIZE;
    return address_of_slot(slot) + lead - owner->start <= lead + owner->size ? owner : NULL;
}

static bool is_kept(const struct allocation *allocation)
{
    return allocation->live || allocation->holders;
}

// With an empty slot on either side.
static bool is_vacant(const struct area *area, uint32_t first, uint32_t count)
{
    if (first == area->first || first + count >= area->first + area->count)
        return false;
    for (uint32_t slot = first - 1; slot <= first + count; slot++)
        if (owner_of(slot) && is_kept(owner_of(slot)))
            return false;
    return true;
}

static uint32_t find_vacancy(struct area *area, uint32_t count)
{
    for (uint32_t tries = 0; tries < area->count; tries++) {
        uint32_t slot = slot_at(area, area->turn++);
        area->turns_used = MAX(area->turns_used, MIN(area->turn, area->count));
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

static void map(struct allocation *allocation, uint8_t *host)
{
    uint32_t first = (uint32_t)(allocation - records);
    allocation->host = host;
    struct region region = {.start = allocation->start + -allocation->start % REGION_ALIGNMENT,
                            .to_host = (uintptr_t)host - allocation->start};
    if (allocation->constant)
        *CONSTANT_REGION(allocation->start) = region;
    region.owner = first;
    for (uint32_t i = 0; i < slots_for(allocation->start % SLOT_SIZE + allocation->size); i++)
        table[first + i] = region;
}

struct allocation *memory_place(enum memory_kind kind, uint64_t size, const char *variable_name,
                                struct pool *pool)
{
    uint32_t first = size > DEVICE_MEMORY
                         ? 0
                         : find_vacancy(variable_name ? &variables : &heap, slots_for(size));
    if (!first)
        return NULL;
    records[first] = (struct allocation){.start = address_of_slot(first),
                                         .size = size,
                                         .kind = kind,
                                         .name = variable_name,
                                         .number = variable_name ? 0 : ++heap_number,
                                         .device = device.active,
                                         .pool = pool};
    map(&records[first], NULL);
    return &records[first];
}

struct allocation *memory_alias(const struct allocation *root, uint64_t offset, uint64_t size)
{
    uint64_t lead = offset % ALIAS_ALIGNMENT;
    uint32_t first = find_vacancy(&aliases, slots_for(lead + size));
    if (!first)
        return NULL;
    records[first] = (struct allocation){.start = address_of_slot(first) + lead,
                                         .size = size,
                                         .kind = root->kind,
                                         .number = root->number,
                                         .device = root->device,
                                         .pool = root->pool,
                                         .visitors = root->visitors,
                                         .live = true,
                                         .claimed = true};
    map(&records[first], root->host + offset);
    return &records[first];
}

void memory_make_constant(struct allocation *variable)
{
    variable->constant = true;
    map(variable, variable->host);
}

static void set_live(struct allocation *allocation, bool live)
{
    uint64_t change = live ? allocation->size : -allocation->size;
    struct pool *pool = allocation->pool;
    allocation->live = live;
    if (allocation->kind == MEMORY_DEVICE)
        bytes_in_use[allocation->device] += change;
    else
        shared_with_host_count += live ? 1 : UINT64_MAX;
    if (pool) {
        pool->used += change;
        pool->most_used = MAX(pool->most_used, pool->used);
        pool->most_reserved = MAX(pool->most_reserved, pool->used);
    }
}

bool memory_back(struct allocation *allocation)
{
    bool on_device = allocation->kind == MEMORY_DEVICE;
    if (on_device && allocation->size > DEVICE_MEMORY - bytes_in_use[allocation->device])
        return false;
    enum fill fill = allocation->name ? FILL_ZERO : strikes_fill();
    map(allocation,
        take_backing(allocation->kind, allocation->start, allocation->size, fill_byte(fill)));
    if (!allocation->host)
        return false;
    if (fill == FILL_STALE)
        stale_fill(allocation->host, allocation->size);
    (allocation->name ? unset_define : unset_forget)(allocation->host, allocation->size);
    set_live(allocation, true);
    if (on_device && allocation->name && device.count > 1) {
        *APPEND(instanced, instanced_count) = allocation;
        instances_are_due = true;
    }
    return true;
}

struct allocation *memory_take(enum memory_kind kind, uint64_t size, const char *variable_name)
{
    struct allocation *allocation = memory_place(kind, size, variable_name, NULL);
    if (allocation && !memory_back(allocation))
        *allocation = (struct allocation){0};
    if (!allocation || !allocation->live)
        return NULL;
    allocation->claimed = true;
    return allocation;
}

// No work has touched the variable since its module gave it its initial value.
static void make_instances(struct allocation *variable)
{
    variable->instances = memory_allocate(MAX_DEVICES, sizeof *variable->instances);
    variable->instances[0] = variable->host;
    for (int i = 1; i < device.count; i++)
        variable->instances[i] = memory_copy(variable->host, variable->size);
}

static void drop_instances(struct allocation *variable)
{
    for (size_t i = 0; i < instanced_count; i++)
        if (instanced[i] == variable)
            instanced[i] = instanced[--instanced_count];
    if (!variable->instances)
        return;
    variable->host = variable->instances[0];
    for (int i = 1; i < device.count; i++)
        free(variable->instances[i]);
    free(variable->instances);
    variable->instances = NULL;
}

void memory_confine(struct allocation *variable, int index)
{
    if (variable->instances)
        memmove(variable->instances[0], variable->instances[index], variable->size);
    drop_instances(variable);
    map(variable, variable->host);
}

void memory_activate(int index)
{
    if (index == device.active && !instances_are_due)
        return;
    for (size_t i = 0; i < instanced_count; i++) {
        if (!instanced[i]->instances)
            make_instances(instanced[i]);
        map(instanced[i], instanced[i]->instances[index]);
    }
    instances_are_due = false;
    device.active = index;
}

// Ranges that meet are equal.
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

struct allocation *memory_register(void *start, uint64_t size)
{
    struct allocation range = {.start = (uintptr_t)start,
                               .size = size,
                               .host = start,
                               .kind = MEMORY_REGISTERED,
                               .device = device.active,
                               .claimed = true};
    if (tfind(&range, &registered, compare_ranges))
        return NULL;
    range.number = ++heap_number;
    struct allocation *allocation = memory_copy(&range, sizeof range);
    tsearch(allocation, &registered, compare_ranges);
    set_live(allocation, true);
    return allocation;
}

void memory_release(struct allocation *allocation)
{
    if (allocation->piece)
        pieces_drop(allocation);
    set_live(allocation, false);
    device.gpus[allocation->device].heap_used -= allocation->on_heap ? allocation->size : 0;
    free(allocation->advice);
    allocation->advice = NULL;
    if (allocation->kind == MEMORY_REGISTERED) {
        tdelete(allocation, &registered, compare_ranges);
        free(allocation); // NOLINT(clang-analyzer-unix.Malloc): none of `records` is registered
    } else if (allocation->kind == MEMORY_DEVICE) {
        if (allocation->name)
            drop_instances(allocation);
        else
            stale_remember(allocation->host, allocation->size);
        backing_release(allocation->host, allocation->size);
    } else {
        // If this fails the pages merely stay; the record says that they are freed.
        (void)mmap(allocation->host, MAX(allocation->size, 1), PROT_NONE, RESERVATION | MAP_FIXED,
                   -1, 0);
    }
}

void memory_release_all(int index)
{
    for (uint64_t turn = 0; turn < heap.turns_used; turn++) {
        struct allocation *allocation = &records[slot_at(&heap, turn)];
        if (allocation->live && !allocation->origin && allocation->device == index) {
            allocation->claimed = false;
            memory_release(allocation);
        }
    }
    void *others = NULL;
    while (registered) {
        struct allocation *allocation = *(struct allocation **)registered;
        if (allocation->device == index) {
            memory_release(allocation);
        } else {
            tdelete(allocation, &registered, compare_ranges);
            tsearch(allocation, &others, compare_ranges);
        }
    }
    registered = others;
}

static void restart(struct area *area)
{
    uint64_t used = area->turns_used;
    area->turn = area->turns_used = 0;
    for (uint64_t turn = 0; turn < used; turn++) {
        struct allocation *allocation = &records[slot_at(area, turn)];
        if (is_kept(allocation)) {
            area->turns_used = turn + 1;
            heap_number = MAX(heap_number, allocation->number);
        } else {
            *allocation = (struct allocation){0};
        }
    }
}

void memory_restart(void)
{
    pieces_restart();
    heap_number = 0;
    restart(&heap);
    restart(&aliases);
}

struct allocation *memory_draw(struct random *random)
{
    struct allocation *drawn = NULL;
    for (uint64_t turn = 0, count = 0; turn < heap.turns_used; turn++) {
        struct allocation *allocation = &records[slot_at(&heap, turn)];
        if (allocation->live && allocation->kind == MEMORY_DEVICE && allocation->size &&
            !allocation->origin && allocation->device == device.active &&
            !random_below(random, ++count))
            drawn = allocation;
    }
    return drawn;
}

uint64_t memory_in_use(int index)
{
    return bytes_in_use[index];
}

bool memory_is_shared_with_host(void)
{
    return shared_with_host_count;
}

bool memory_is_open_to(const struct allocation *allocation, int index)
{
    if (allocation->kind != MEMORY_DEVICE || allocation->name || allocation->device == index)
        return true;
    uint32_t visitors =
        allocation->pool ? allocation->pool->visitors : device.gpus[allocation->device].visitors;
    return (visitors | allocation->visitors) >> index & 1;
}

static uint32_t slot_of(uint64_t address)
{
    return (uint32_t)((address - GLOBAL_START) >> GLOBAL_SLOT_BITS);
}

struct allocation *memory_find(uint64_t address)
{
    if (!memory_is_global(address)) {
        struct allocation **found =
            tfind(&(struct allocation){.start = address, .size = 1}, &registered, compare_ranges);
        return found ? *found : NULL;
    }
    struct allocation *owner = owner_of(slot_of(address));
    return owner && address - owner->start < owner->size ? owner : NULL;
}

struct allocation *memory_find_nearest(uint64_t address)
{
    if (!memory_is_global(address))
        return memory_find(address);
    uint32_t slot = slot_of(address);
    for (uint32_t distance = 0; distance < GLOBAL_SLOTS; distance++) {
        if (owner_of(slot - distance))
            return owner_of(slot - distance);
        if (owner_of(slot + distance))
            return owner_of(slot + distance);
    }
    return NULL;
}

struct allocation *memory_find_reaching(uint64_t address)
{
    struct allocation *found =
        memory_is_global(address) ? owner_of(slot_of(address)) : memory_find(address);
    return found && address - found->start <= found->size ? found : NULL;
}

struct description memory_describe_piece(const struct allocation *root, const char *name,
                                         const char *state)
{
    struct description piece;
    char whole[LABEL_SIZE];
    if (root->name)
        snprintf(whole, sizeof whole, "the variable %s", root->name);
    else
        snprintf(whole, sizeof whole, "allocation %" PRIu64, root->number);
    if (*name)
        snprintf(piece.text, sizeof piece.text, "the %spiece \"%s\" of %s", state, name, whole);
    else
        snprintf(piece.text, sizeof piece.text, "a %spiece of %s", state, whole);
    return piece;
}

struct description memory_describe(const struct allocation *allocation)
{
    if (allocation->origin)
        return memory_describe_piece(allocation, allocation->label,
                                     allocation->live ? "" : "released ");
    struct description whole;
    const char *state = allocation->live ? "" : "the freed ";
    if (allocation->name)
        snprintf(whole.text, sizeof whole.text, "the variable %s", allocation->name);
    else if (*allocation->label)
        snprintf(whole.text, sizeof whole.text, "%sallocation %" PRIu64 ", \"%s\"", state,
                 allocation->number, allocation->label);
    else
        snprintf(whole.text, sizeof whole.text, "%sallocation %" PRIu64, state, allocation->number);
    return whole;
}
