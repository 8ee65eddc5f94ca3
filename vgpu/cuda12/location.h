// Before CUDA 13, a place for managed memory was a device's index.
#pragma once

#include <driver_types.h>

static inline struct cudaMemLocation location_of(int index)
{
    return index == cudaCpuDeviceId ? (struct cudaMemLocation){cudaMemLocationTypeHost, 0}
                                    : (struct cudaMemLocation){cudaMemLocationTypeDevice, index};
}
