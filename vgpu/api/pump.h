// The runtime's own two threads. The pump runs queued work while the host waits outside CUDA. The
// other calls host functions, which may want a lock that a thread holds across its CUDA calls.
// Each starts when first needed, which is after a fork server has forked.
#pragma once

#include "vgpu/api/scheduler.h"

void pump_start(void);

// Tells the pump that the program moves work along by itself.
void pump_note_activity(void);

// Has the host function at the head of the stream called, and scheduler_finish after it. It
// returns when that is done, or when the function seems to be held up.
void pump_call_host(cudaStream_t stream);

// There is one call at a time.
bool pump_is_calling(void);
bool pump_is_in_host_function(void);

void pump_after_fork(void);

// Not counting those of the virtual GPU. False if it cannot be told.
bool pump_program_has_one_thread(void);
