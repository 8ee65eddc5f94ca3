// A piece of work, as a stream queues it and as a node of a graph holds it.
#pragma once

#include "vgpu/api/transfer.h"
#include "vgpu/device/grid.h"
#include "vgpu/device/memory.h"

// A point in a stream. It is passed once the stream has done all its work up to that ticket.
struct mark {
    uint64_t stream, ticket;
    int device;
};

struct work {
    enum cudaGraphNodeType type;
    int device;
    union {
        struct {
            struct cudaKernelNodeParams shape;
            struct kernel *loaded;
            bool cooperative;
            struct grid *grid; // owned; in a queue it has the arguments
        } kernel;
        struct transfer transfer; // a copy or a fill
        struct {
            cudaHostFn_t function;         // is passed over on a failed device,
            cudaStreamCallback_t callback; // while this is told of the failure
            cudaStream_t stream;
            void *argument;
        } host;
        struct {
            cudaEvent_t event;
            struct mark awaited; // in a queue, the event's record at that time
        };
        struct allocation *allocation;
        cudaGraph_t child;
    };
    struct strikes *strikes; // owned, in a queue; or NULL
    struct work *next;
    struct standing *standing; // owned; what the check of stream order keeps of it
    bool begun, in_graph;
    bool call_waits; // it is over before the call that queued it returns
    uint64_t ticket;
    uint32_t tag; // a follower's
};

// What follows from a piece of work as soon as it has its place in a queue, which ends at `end`.
void work_commit(struct work *work, struct mark end);

// Any committed work but a host function. False if there is more of it to do.
bool work_perform(struct work *work);

// For committed work, done or not.
void work_dispose(struct work *work);

// launch.c: checks a launch on the current device. The arguments are lent.
cudaError_t work_of_kernel(struct work *work, const struct cudaKernelNodeParams *shape,
                           bool cooperative);

// pools.c: the work of a graph's node that allocates on a device, or frees what such a node has.
cudaError_t work_of_graph_allocation(struct work *work, size_t size,
                                     struct cudaMemLocation location,
                                     const struct cudaMemAccessDesc *access, size_t access_count);
cudaError_t work_of_graph_free(struct work *work, void *pointer);

// memory.c: checks that the program may free this.
cudaError_t work_of_free(struct work *work, const char *call, void *pointer);
