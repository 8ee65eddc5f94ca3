// Contexts. Those of one device share its memory and its fate; a context only decides which device
// a thread uses, and what is released along with it.
#pragma once

#include "vgpu/driver/driver.h"

// The top of the thread's stack, or NULL.
CUcontext context_current(void);

// Follows the runtime, which works in the primary context of its device: always once a program has
// chosen that device, and otherwise if the thread has no context.
void context_follow_runtime(bool chosen);

// Makes the device of the current context the runtime's.
cudaError_t context_activate(void);

cudaError_t context_device(CUcontext context, CUdevice *index);
CUcontext context_primary(CUdevice index);
