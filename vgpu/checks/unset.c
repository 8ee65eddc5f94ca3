#include "vgpu/checks/unset.h"

#include "vgpu/device/backing.h"

void unset_forget(const void *host, size_t size)
{
    if (backing_holds(host))
        backing_fill(backing_unset_bits(host), UINT8_MAX, size);
}

void unset_define(const void *host, size_t size)
{
    if (backing_holds(host))
        backing_fill(backing_unset_bits(host), 0, size);
}
