// The way into a stream for every call that gives it work. While a stream is being captured, the
// work becomes a node of a graph instead, and what cannot be captured spoils that graph.
#pragma once

#include "vgpu/api/scheduler.h"

// Finds the stream behind a handle, and checks that it can take work now.
cudaError_t stream_open(cudaStream_t handle, cudaStream_t *stream);

// The same for what cannot be captured.
cudaError_t stream_open_uncaptured(cudaStream_t handle, cudaStream_t *stream);

// Queues or captures checked work. The stream has been opened.
cudaError_t stream_submit(cudaStream_t stream, struct work work);

// A record and a wait that shape the graph, and are no nodes of it.
void capture_record(cudaStream_t stream, cudaEvent_t event);
cudaError_t capture_wait(cudaStream_t stream, cudaEvent_t event);

// For a call that asks about an event, waits for the current device, or is unsafe while a capture
// is under way, as allocating is.
cudaError_t capture_check_event(cudaEvent_t event);
cudaError_t capture_check_device(void);
cudaError_t capture_check_unsafe_call(void);

// For a stream that goes away. If it began a capture, that ends.
void capture_leave(cudaStream_t stream);
