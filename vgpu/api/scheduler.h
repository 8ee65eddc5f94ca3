// Streams. All work is queued, and runs inside the calls that wait for it or ask about it. Without
// a seed the oldest work comes first. With one, each stream has a pace, and work may run at any
// time from the call that queues it to the first wait that needs it.
#pragma once

#include "vgpu/api/work.h"
#include "vgpu/checks/stream_clock.h"

// A set of a graph's nodes.
struct nodes {
    cudaGraphNode_t *items;
    size_t count;
};

// An eager stream runs its work at once, a steady one during any wait, and a lazy one only for a
// wait that needs it.
enum pace { PACE_UNDRAWN, PACE_EAGER, PACE_STEADY, PACE_LAZY };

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
    enum pace pace;
    bool needed; // by the wait that is choosing work

    struct stream_clock clock; // what its next work comes after
    uint32_t chain;            // of its last work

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
    struct stream_clock clock;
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

// Does one piece of work. False if there is none that can run. This and the waits below let other
// threads in, so a stream or an event may be gone afterwards.
bool scheduler_step(void);
bool scheduler_step_if(bool (*is_wanted)(const struct CUstream_st *stream));

// For a call that has queued work: runs what the seed wants run before the host goes on.
void scheduler_run_ahead(void);

// Takes the work that is done off the head of the stream.
void scheduler_finish(cudaStream_t stream);

// A wait gives its device's error, if it has one by then. That for all devices gives the current
// one's. A host function may not wait.
cudaError_t scheduler_drain_device(int index);
cudaError_t scheduler_drain(void);

// A query gives cudaErrorNotReady, or what a wait would. A program that polls sees progress.
enum patience { QUERY, WAIT };
cudaError_t scheduler_await_stream(cudaStream_t stream, enum patience patience);
cudaError_t scheduler_await_event(cudaEvent_t event, enum patience patience);

// Waits that the API does not promise, so the program may not count on the order that they make.
cudaError_t scheduler_run_to(struct mark mark);
cudaError_t scheduler_catch_up(uint32_t devices);

// As device.h asks.
uint32_t scheduler_count_lone_kernels(void);

// True while a host function is queued.
bool scheduler_owes_host(void);

// Drops all queued work.
void scheduler_restart(void);

// events.c
bool event_is_good(cudaEvent_t event);
void events_invalidate(int index);
