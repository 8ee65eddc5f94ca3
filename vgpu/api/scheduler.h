// Streams. All work is queued, and runs inside the calls that wait for it or ask about it. Without
// a seed the oldest work comes first; with one, the next is drawn by lot.
#pragma once

#include "vgpu/api/work.h"

// A set of a graph's nodes.
struct nodes {
    cudaGraphNode_t *items;
    size_t count;
};

struct CUstream_st {
    struct CUstream_st *next;
    uint64_t number;
    int device;
    unsigned flags;
    int priority;
    bool legacy;    // the default stream of its device
    bool implicit;  // that, or a thread's default stream
    bool destroyed; // it goes once its work is done
    struct work *first, *last;

    struct capture *capture; // NULL unless its work goes into a graph,
    struct nodes frontier;   // in which the next node depends on these

    struct cudaAccessPolicyWindow window; // hints, which are only kept
    enum cudaSynchronizationPolicy policy;
};

struct CUevent_st {
    int device;
    uint64_t era; // of its device, which a reset ends
    unsigned flags;
    struct mark recorded; // {0} if it never was
    uint64_t nanoseconds;
    uint64_t capture;      // the number of the capture that it was last recorded in, or 0,
    struct nodes frontier; // and that stream's frontier
};

// All streams, as they were made. The first is device 0's legacy stream.
extern struct CUstream_st streams;

// On the current device.
cudaStream_t stream_create(unsigned flags, int priority);
void stream_destroy(cudaStream_t stream);

// The stream that a program's handle stands for, or NULL if it is no handle.
cudaStream_t stream_find(cudaStream_t handle);

// Runs `work` if the handle is good.
#define WITH_STREAM(handle, work) (stream_find(handle) ? (work) : cudaErrorInvalidResourceHandle)

// Queues a copy of `work`, and gives the mark just after it. It takes no notice of a capture.
struct mark stream_queue(cudaStream_t stream, struct work work);

// The mark that a wait for this stream waits for.
struct mark stream_end(cudaStream_t stream);

bool mark_is_passed(struct mark mark);

// Does one piece of work. False if there is none that can run. This and the waits below let other
// threads in, so a stream or an event may be gone afterwards.
bool scheduler_step(void);
bool scheduler_step_if(bool (*is_wanted)(const struct CUstream_st *stream));

// Takes the work that is done off the head of the stream.
void scheduler_finish(cudaStream_t stream);

// A wait gives its device's error, if it has one by then. That for all devices gives the current
// one's. A host function may not wait.
cudaError_t scheduler_run_to(struct mark mark);
cudaError_t scheduler_drain_device(int index);
cudaError_t scheduler_drain(void);

// For a program that polls, which must see progress: cudaErrorNotReady, or what a wait would give.
cudaError_t scheduler_query(struct mark mark);

// As device.h asks.
uint32_t scheduler_count_lone_kernels(void);

// True while a host function is queued.
bool scheduler_owes_host(void);

// Drops all queued work.
void scheduler_restart(void);

// events.c
bool event_is_good(cudaEvent_t event);
void events_invalidate(int index);
