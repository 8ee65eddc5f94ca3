// Which work happens before which, by the API's rules alone and whatever order it runs in. This
// feeds the check `stream-race`. The host's threads count as one, since their locks cannot be seen:
// what one of them has waited for comes before all that any of them queues afterwards.
#pragma once

#include "vgpu/api/scheduler.h"

// The life of a piece of work: it is about to be committed to the stream; is about to run for the
// first time; has run, or been passed over by a failed device; and goes, whether it has or not.
void ordering_place(cudaStream_t stream, struct work *work);
void ordering_begin(struct work *work);
void ordering_finish(struct work *work);
void ordering_dispose(struct work *work);

// cudaMallocAsync queues nothing, but its memory may be used only after this point in the stream.
void ordering_allocate(cudaStream_t stream, const struct allocation *allocation);

// For a call that frees without the promise to wait. All work has run; the host has not been told.
void ordering_free(const char *call, const struct allocation *allocation);

// What a wait for a stream, or for a set of devices, covers. Release it with stream_clock_free.
struct stream_clock ordering_end_of_stream(const struct CUstream_st *stream);
struct stream_clock ordering_end_of_devices(uint32_t devices);

// The calling thread waits for this until it says NULL. Such work often needs no remembering.
void ordering_expect(const struct stream_clock *awaited);

// The host knows that this work is over.
void ordering_learn(const struct stream_clock *passed);

// For cudaEventSynchronize.
void ordering_await_event(cudaEvent_t event);

// All queued work has been dropped.
void ordering_restart(void);
