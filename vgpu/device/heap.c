// The device's malloc and free. A block is an allocation like any other, and is checked like one.
#include "vgpu/device/services.h"

#include "core/memory.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/race.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/block.h"
#include "vgpu/device/memory.h"

#include <inttypes.h>

uint64_t heap_allocate(uint64_t size)
{
    struct gpu *gpu = &device.gpus[device.active];
    if (size > gpu->heap_limit - MIN(gpu->heap_used, gpu->heap_limit))
        return 0;
    struct allocation *allocation = memory_take(MEMORY_DEVICE, size, NULL);
    // A program can cope with a full heap, but this is a limit of ours, and must not pass for one.
    if (!allocation)
        report_limit("so many live blocks from malloc on the device that addresses ran out");
    allocation->on_heap = true;
    gpu->heap_used += size;
    leaks_give(GIVER_KERNEL_MALLOC, allocation->start, size, device.active);
    return allocation->start;
}

void heap_release(struct thread *thread, uint32_t site, uint64_t address)
{
    if (!address)
        return;
    struct allocation *allocation = memory_find_nearest(address);
    if (!allocation || allocation->start != address || !allocation->on_heap)
        report_fault(thread, site, KIND_ILLEGAL_ADDRESS,
                     "free of %#" PRIx64 ", which malloc on the device did not give", address);
    if (!allocation->live)
        report_fault(thread, site, KIND_USE_AFTER_FREE,
                     "second free of allocation %" PRIu64 " (%" PRIu64 " bytes)",
                     allocation->number, allocation->size);
    // What the kernel has reached of the block, it could otherwise go on using without asking.
    bounds_close(resident_of(thread)->kernel);
    watch_forget(thread, allocation->host, allocation->size);
    leaks_take_back(address);
    memory_release(allocation);
}
