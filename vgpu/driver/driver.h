// What the entry points of the driver API share.
#pragma once

#include "vgpu/api/api.h"

// Declares every revision of each function under the name that the library exports.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

// The body of every exported function that is not implemented.
CUresult driver_refuse(const char *function);
