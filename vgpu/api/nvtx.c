#include "vgpu/api/nvtx.h"

#include "core/memory.h"
#include "core/variables.h"
#include "vgpu/api/annotations.h"
#include "vgpu/api/api.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unset.h"

#include <stdio.h>
#include <stdlib.h>

#define PROCESS_WIDE 0 // as a heap

// The one set of permissions. A program takes null for the absence of a tool.
#define PERMISSIONS_HANDLE 1

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type
#define ITEM(type, list, index) ((const type *)((list).items + (index) * (list).stride))

// A heap may lie in memory that is not CUDA's, or outlive its memory, so it is looked up anew.
static struct heap {
    uintptr_t handle;
    struct nvtx_range range;
    bool suballocator;
} * heaps;
static size_t heap_count;

static void refuse(const char *what)
{
    char text[128];
    snprintf(text, sizeof text, "%s is not supported", what);
    annotation_enter();
    report_refusal(text);
    annotation_leave();
}

static bool is_linear(uint32_t type)
{
    if (type != NVTX_VIRTUAL_ADDRESSES)
        refuse("an NVTX annotation of anything but virtual addresses");
    return type == NVTX_VIRTUAL_ADDRESSES;
}

static void set_name(struct piece *piece, uint32_t type, const void *name)
{
    char text[LABEL_SIZE] = "";
    const wchar_t *wide = name;
    for (size_t i = 0; name && type == NVTX_WIDE && i + 1 < sizeof text && wide[i]; i++)
        text[i] = (char)(wide[i] > 0 && wide[i] < 128 ? wide[i] : '?');
    pieces_rename(piece, type == NVTX_ASCII ? name : text);
}

static struct heap *find_heap(uintptr_t handle)
{
    for (size_t i = 0; i < heap_count; i++)
        if (heaps[i].handle == handle)
            return &heaps[i];
    return NULL;
}

static struct piece *find_piece(uint64_t address, enum piece_role role)
{
    const struct piece *space = pieces_around(address);
    return space ? pieces_starting_at(space, address + pieces_shift(space), role) : NULL;
}

static struct piece *piece_of(const struct heap *heap)
{
    struct piece *piece = heap ? find_piece(heap->range.address, PIECE_HEAP) : NULL;
    while (piece && (piece->role != PIECE_HEAP || piece->size != heap->range.size))
        piece = piece->parent;
    return piece;
}

// An allocation counts as a region of the process-wide heap.
static struct piece *region_or_allocation(uint64_t address)
{
    struct piece *region = find_piece(address, PIECE_REGION), *space = pieces_around(address);
    return region ? region : space && space->start == address + pieces_shift(space) ? space : NULL;
}

static struct piece *add_anywhere(const char *call, struct nvtx_range range, enum piece_role role)
{
    struct piece *space = pieces_around(range.address);
    if (!space)
        return NULL;
    uint64_t start = range.address + pieces_shift(space);
    return annotation_add(call, pieces_parent_for(space, start, range.size, role), start,
                          range.size, role);
}

static uintptr_t register_heap(void *domain, const struct nvtx_heap *wish)
{
    static uintptr_t handles;
    (void)domain;
    annotation_enter();
    uintptr_t handle = ++handles;
    if (is_linear(wish->type)) {
        bool suballocator = wish->usage == NVTX_SUBALLOCATOR;
        *APPEND(heaps, heap_count) = (struct heap){handle, *wish->range, suballocator};
        struct piece *piece = add_anywhere("nvtxMemHeapRegister", *wish->range, PIECE_HEAP);
        if (piece)
            set_name(piece, wish->name_type, wish->name);
        if (piece && suballocator)
            pieces_fence(piece);
    }
    annotation_leave();
    return handle;
}

static void unregister_heap(void *domain, uintptr_t handle)
{
    (void)domain;
    annotation_enter();
    struct heap *heap = find_heap(handle);
    if (piece_of(heap))
        pieces_end(piece_of(heap));
    if (heap)
        *heap = heaps[--heap_count];
    annotation_leave();
}

static void reset_heap(void *domain, uintptr_t handle)
{
    (void)domain;
    annotation_enter();
    if (handle == PROCESS_WIDE)
        refuse("nvtxMemHeapReset of the process-wide heap");
    else if (piece_of(find_heap(handle)))
        pieces_end_children(piece_of(find_heap(handle)));
    annotation_leave();
}

static void register_region(uintptr_t handle, struct nvtx_range range)
{
    static const char call[] = "nvtxMemRegionsRegister";
    const struct heap *heap = find_heap(handle);
    struct piece *parent = piece_of(heap);
    if (parent) {
        uint64_t start = parent->start + (range.address - heap->range.address);
        struct piece *region = annotation_add(call, parent, start, range.size, PIECE_REGION);
        if (region && heap->suballocator)
            region->stale = range.size;
    } else if (handle == PROCESS_WIDE) {
        add_anywhere(call, range, PIECE_REGION);
    }
}

static void register_regions(void *domain, const struct nvtx_batch_for *batch)
{
    (void)domain;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count && is_linear(batch->head.type); i++) {
        const struct nvtx_range *range = ITEM(struct nvtx_range, batch->list, i);
        register_region(batch->owner, *range);
        if (batch->handles)
            batch->handles[i] = range->address;
    }
    annotation_leave();
}

// Queued work keeps the old size, so a new piece takes the old one's place.
static void resize_region(struct piece *old, uint64_t size)
{
    if (old->child_count) {
        refuse("nvtxMemRegionsResize of a region with pieces in it");
        return;
    }
    struct piece *parent = old->parent;
    if (piece_holds(parent, old->start, size))
        pieces_end(old);
    struct piece *region =
        annotation_add("nvtxMemRegionsResize", parent, old->start, size, PIECE_REGION);
    if (!region)
        return;
    old->released = true;
    pieces_rename(region, old->name);
    if (old->permission_count)
        pieces_permit(region, old->permissions[old->permission_count - 1].accesses);
    if (parent->fenced != PIECES_PRESENT && size > old->size)
        region->stale = size - old->size;
}

static void resize_regions(void *domain, const struct nvtx_batch *batch)
{
    (void)domain;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count && is_linear(batch->head.type); i++) {
        const struct nvtx_range *range = ITEM(struct nvtx_range, batch->list, i);
        struct piece *region = find_piece(range->address, PIECE_REGION);
        if (region)
            resize_region(region, range->size);
    }
    annotation_leave();
}

static void unregister_regions(void *domain, const struct nvtx_batch *batch)
{
    (void)domain;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count; i++) {
        uint64_t address = *ITEM(uint64_t, batch->list, i);
        struct piece *region = find_piece(address, PIECE_REGION), *space = pieces_around(address);
        if (region) {
            region->released = true;
            pieces_end(region);
        } else if (space) {
            annotation_release_ended("nvtxMemRegionsUnregister", space,
                                     address + pieces_shift(space));
        }
    }
    annotation_leave();
}

static void name_regions(void *domain, const struct nvtx_batch *batch)
{
    (void)domain;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count; i++) {
        const struct nvtx_name *name = ITEM(struct nvtx_name, batch->list, i);
        struct piece *piece = region_or_allocation(name->address);
        if (piece)
            set_name(piece, name->name_type, name->name);
    }
    annotation_leave();
}

static unsigned accesses_of(uint32_t flags)
{
    if (flags & NVTX_RESET)
        return 0;
    return PERMISSION_GIVEN | (flags & NVTX_READ ? 1U << ACCESS_READ : 0) |
           (flags & NVTX_WRITE ? 1U << ACCESS_WRITE : 0) |
           (flags & NVTX_ATOMIC ? 1U << ACCESS_ATOMIC : 0);
}

static void assign_permissions(void *domain, const struct nvtx_batch_for *batch)
{
    (void)domain;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count; i++) {
        const struct nvtx_permission *permission = ITEM(struct nvtx_permission, batch->list, i);
        struct piece *piece = region_or_allocation(permission->address);
        if (piece && batch->owner <= PERMISSIONS_HANDLE)
            pieces_permit(piece, accesses_of(permission->flags));
    }
    annotation_leave();
}

static uintptr_t process_permissions(void)
{
    return PERMISSIONS_HANDLE;
}

static uintptr_t device_permissions(void)
{
    if (device.count == 1)
        return PERMISSIONS_HANDLE;
    refuse("nvtxMemCudaGetDeviceWidePermissions with several devices");
    return UINTPTR_MAX;
}

// The pieces that a range meets must not become unset later.
static void keep_content(struct piece *piece, uint64_t start, uint64_t end)
{
    piece->stale = 0;
    for (struct piece *child = pieces_next(piece, start, PIECES_PRESENT);
         child && child->start < end;
         child = pieces_next(piece, child->start + child->size, PIECES_PRESENT))
        keep_content(child, start, end);
}

static void mark_set(void *domain, cudaStream_t stream, uint8_t per_thread,
                     const struct nvtx_batch *batch)
{
    (void)domain, (void)stream, (void)per_thread;
    annotation_enter();
    for (size_t i = 0; i < batch->list.count && is_linear(batch->head.type); i++) {
        const struct nvtx_range *range = ITEM(struct nvtx_range, batch->list, i);
        struct piece *space = pieces_around(range->address);
        if (!space)
            continue;
        uint64_t start = range->address + pieces_shift(space);
        uint64_t size = MIN(range->size, space->start + space->size - start);
        for (struct piece *outer = space->parent; outer; outer = outer->parent)
            outer->stale = 0;
        keep_content(space, start, start + size);
        unset_define(space->root->host + (start - space->root->start), size);
    }
    annotation_leave();
}

#define REFUSAL(function)                    \
    static uintptr_t refuse_##function(void) \
    {                                        \
        refuse("nvtxMem" #function);         \
        return UINTPTR_MAX;                  \
    }

REFUSAL(PermissionsCreate)
REFUSAL(PermissionsDestroy)
REFUSAL(PermissionsReset)
REFUSAL(PermissionsBind)
REFUSAL(PermissionsUnbind)
REFUSAL(CudaSetPeerAccess)

int InitializeInjectionNvtxExtension(const struct nvtx_module *module)
{
    const intptr_t calls[] = {
        (intptr_t)register_heap,
        (intptr_t)unregister_heap,
        (intptr_t)reset_heap,
        (intptr_t)register_regions,
        (intptr_t)resize_regions,
        (intptr_t)unregister_regions,
        (intptr_t)name_regions,
        (intptr_t)assign_permissions,
        (intptr_t)refuse_PermissionsCreate,
        (intptr_t)refuse_PermissionsDestroy,
        (intptr_t)refuse_PermissionsReset,
        (intptr_t)refuse_PermissionsBind,
        (intptr_t)refuse_PermissionsUnbind,
        (intptr_t)process_permissions,
        (intptr_t)device_permissions,
        (intptr_t)refuse_CudaSetPeerAccess,
        (intptr_t)mark_set,
    };
    if (module->id != NVTX_MEMORY_MODULE)
        return 0;
    if (module->layouts != NVTX_MEMORY_LAYOUTS || !module->segment_count) {
        refuse("this version of NVTX's memory annotations");
        return 0;
    }
    for (size_t i = 0; i < MIN(COUNT_OF(calls), module->segments->slot_count); i++)
        module->segments->slots[i] = calls[i];
    return 1;
}

// A library that is loaded already is found by its name alone.
void nvtx_attach(void)
{
    variable_set_early("NVTX_INJECTION64_PATH", "libcudart.so.13");
}
