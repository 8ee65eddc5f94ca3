#include "vgpu/api/work.h"

#include "core/backlog.h"
#include "vgpu/api/handles.h"
#include "vgpu/api/injected.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/strikes.h"

#include <inttypes.h>

static struct grid *create_grid(const struct work *work)
{
    const struct cudaKernelNodeParams *shape = &work->kernel.shape;
    dim3 grid = shape->gridDim, block = shape->blockDim;
    struct launch launch = {.grid_size = {grid.x, grid.y, grid.z},
                            .block_size = {block.x, block.y, block.z},
                            .dynamic_shared_size = shape->sharedMemBytes};
    return grid_create(work->kernel.loaded, launch, shape->kernelParams, work->kernel.cooperative);
}

static void claim(struct allocation *allocation, bool claimed)
{
    allocation->claimed = claimed;
    allocation->holders++;
    if (claimed)
        leaks_give(GIVER_GRAPH, allocation->start, allocation->size, allocation->device);
    else
        leaks_take_back(allocation->start);
}

void work_commit(struct work *work, struct mark end)
{
    injected_attach(work);
    if (work->type == cudaGraphNodeTypeKernel) {
        work->kernel.grid = create_grid(work);
        backlog_add(1);
    } else if (work->type == cudaGraphNodeTypeEventRecord) {
        work->event->recorded = end;
        work->event->capture = 0;
    } else if (work->type == cudaGraphNodeTypeWaitEvent && work->event) {
        work->awaited = work->event->recorded;
    } else if (work->type == cudaGraphNodeTypeMemAlloc || work->type == cudaGraphNodeTypeMemFree) {
        claim(work->allocation, work->type == cudaGraphNodeTypeMemAlloc);
    }
}

static void allocate(struct allocation *allocation)
{
    if (allocation->live || memory_back(allocation))
        return;
    report_host_fault(KIND_OUT_OF_MEMORY, "cudaGraphLaunch",
                      "there is no room for the graph's allocation of %" PRIu64 " bytes",
                      allocation->size);
    device_fail(KIND_OUT_OF_MEMORY);
}

// A failed device does nothing.
bool work_perform(struct work *work)
{
    if (device.gpus[work->device].failed)
        return true;
    memory_activate(work->device);
    device.ticket = work->ticket;
    if (work->type == cudaGraphNodeTypeKernel)
        return grid_run(work->kernel.grid);
    if (work->type == cudaGraphNodeTypeMemcpy || work->type == cudaGraphNodeTypeMemset)
        transfer_perform(&work->transfer);
    else if (work->type == cudaGraphNodeTypeMemAlloc)
        allocate(work->allocation);
    else if (work->type == cudaGraphNodeTypeEventRecord && handle_is(HANDLE_EVENT, work->event) &&
             work->event->recorded.ticket == work->ticket)
        work->event->nanoseconds = device.nanoseconds;
    return true;
}

// Memory is freed here, so that it also goes when the work is dropped.
void work_dispose(struct work *work)
{
    injected_detach(work);
    if (work->type == cudaGraphNodeTypeKernel) {
        grid_destroy(work->kernel.grid);
        backlog_add(-1);
    } else if (work->type == cudaGraphNodeTypeMemcpy) {
        transfer_unstage(&work->transfer);
    } else if (work->type == cudaGraphNodeTypeMemAlloc || work->type == cudaGraphNodeTypeMemFree) {
        work->allocation->holders--;
    }
    if (work->type == cudaGraphNodeTypeMemFree && work->allocation->live)
        memory_release(work->allocation);
}
