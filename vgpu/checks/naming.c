#include "vgpu/checks/naming.h"

#include "vgpu/checks/piece_bounds.h"
#include "vgpu/device/block.h"

#include <inttypes.h>
#include <stdio.h>

struct memory_name naming_global(uint64_t address)
{
    struct memory_name name;
    const struct allocation *allocation = memory_find(address);
    if (!allocation) {
        snprintf(name.text, sizeof name.text, "the address %#" PRIx64, address);
        return name;
    }
    struct whereabouts found = piece_bounds_find(allocation, address);
    snprintf(name.text, sizeof name.text, "byte %" PRIu64 " of %s (%" PRIu64 " bytes)",
             found.offset, found.buffer.text, found.size);
    return name;
}

struct memory_name naming_shared(const struct thread *thread, const void *at)
{
    struct memory_name name = {"shared memory"};
    const struct kernel_image *image = resident_of(thread)->kernel->image;
    for (uint32_t slot = 0; slot < image->shared_count; slot++) {
        const struct shared_variable *variable = &image->shared_variables[slot];
        size_t offset = (size_t)((const uint8_t *)at - thread->block->shared) - variable->offset;
        if (offset <
            (variable->dynamic ? thread->block->launch->dynamic_shared_size : variable->size))
            snprintf(name.text, sizeof name.text, "byte %zu of the %s %s", offset,
                     variable->dynamic ? "dynamic shared array" : "shared variable",
                     variable->name);
    }
    return name;
}
