#include "vgpu/api/following.h"

#include "vgpu/api/api.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/report.h"

void following_set(const struct control_follower *follower)
{
    report_follower = follower;
}

void following_begin_event(const struct environment *environment)
{
    api_enter();
    device.environment.schedule_seed = device.random.state = environment->schedule_seed;
    device.environment.fusing = environment->fusing;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (!stream->first)
            stream->pace = PACE_UNDRAWN;
    report_begin_input();
    api_leave(cudaSuccess);
}

uint32_t following_tag(const struct work *work)
{
    return report_follower ? report_follower->queued(work->type == cudaGraphNodeTypeKernel) : 0;
}

bool following_perform(struct work *work)
{
    if (!report_follower)
        return work_perform(work);
    bool is_left_out = !report_follower->begins(work->tag) && work->type == cudaGraphNodeTypeKernel;
    bool done = is_left_out || work_perform(work);
    if (report_follower->ends())
        device.gpus[work->device].failed = false;
    return done;
}
