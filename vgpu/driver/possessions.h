// Which context owns which memory, module, stream and event.
#pragma once

#include "vgpu/driver/driver.h"

// The owner will call `release` when it ends, unless the handle is removed before.
// The runtime may release an object unnoticed and reuse its handle; `stamp` tells the two apart.
typedef void releaser(void *handle, uint64_t stamp);
void possession_add(CUcontext owner, void *handle, uint64_t stamp, releaser *release);
void possession_remove(void *handle);

// NULL if no context owns it.
CUcontext possession_owner(void *handle, uint64_t stamp);

// For a context that ends. Call it without the lock.
void possessions_release(CUcontext owner);
