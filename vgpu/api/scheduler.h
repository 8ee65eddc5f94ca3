// Streams. All work is queued, and runs inside the calls that wait for it or ask about it. Without
// a seed the streams take turns; with one, the next is drawn by lot.
#pragma once

#include "vgpu/api/api.h"
#include "vgpu/device/grid.h"

// A point in a stream. It is passed once the stream has done all its work up to that ticket.
struct mark {
    uint64_t stream, ticket;
};

enum work_kind { WORK_KERNEL, WORK_COPY, WORK_FILL, WORK_RECORD, WORK_WAIT, WORK_HOST };

struct work {
    enum work_kind kind;
    union {
        struct grid *grid; // owned
        struct {
            void *to;
            const void *from; // for a fill, NULL
            size_t size;
            int byte;
            void *staging; // owned
        } memory;
        struct CUevent_st *event;
        struct mark awaited;
        struct {
            cudaHostFn_t function;         // is passed over on a failed device,
            cudaStreamCallback_t callback; // while this is told of the failure
            cudaStream_t stream;
            void *argument;
        } host;
    };
    struct work *next;
    uint64_t ticket;
    bool running;
};

struct CUstream_st {
    struct CUstream_st *next;
    uint64_t number;
    unsigned flags;
    int priority;
    bool destroyed; // it goes once its work is done
    struct work *first, *last;
};

struct CUevent_st {
    struct CUevent_st *next;
    unsigned flags;
    struct mark recorded; // {0} if it never was
    uint64_t nanoseconds;
};

cudaStream_t stream_create(unsigned flags, int priority);
void stream_destroy(cudaStream_t stream);

// The stream that a program's handle stands for, or NULL if it is no handle.
cudaStream_t stream_find(cudaStream_t handle);

// Queues a copy of `work`, and gives the mark just after it.
struct mark stream_queue(cudaStream_t stream, struct work work);

// The mark that a wait for this stream waits for.
struct mark stream_end(cudaStream_t stream);

bool mark_is_passed(struct mark mark);

// Does one piece of work. False if there is none that can run.
bool scheduler_step(void);

// Each gives the device's error, if it has one by then.
cudaError_t scheduler_run_to(struct mark mark);
cudaError_t scheduler_drain(void);

// True while a host function is queued.
bool scheduler_owes_host(void);

// For an event that is being destroyed.
void scheduler_forget(const struct CUevent_st *event);

// Drops all queued work.
void scheduler_restart(void);
