#include "vgpu/api/injected.h"

#include "core/memory.h"
#include "vgpu/api/lock.h"
#include "vgpu/device/strikes.h"

#include <stdlib.h>

enum urgency { DELAYED, USUAL, HASTENED };

static size_t struck_count; // of queued work

static bool has(const struct work *work, enum fault_action action)
{
    return work->strikes && work->strikes->of[action].fault;
}

void injected_attach(struct work *work)
{
    bool is_transfer =
        work->type == cudaGraphNodeTypeMemcpy || work->type == cudaGraphNodeTypeMemset;
    work->strikes = NULL;
    if (!offered_strikes || !(is_transfer || work->type == cudaGraphNodeTypeKernel ||
                              work->type == cudaGraphNodeTypeMemAlloc))
        return;
    work->strikes = memory_copy(offered_strikes, sizeof *offered_strikes);
    struck_count++;
    if (is_transfer)
        work->strikes->of[FAULT_FILL].fault = NULL;
    for (enum fault_action action = FAULT_DELAY; action <= FAULT_HASTEN; action++)
        if (has(work, action))
            work->strikes->of[action].landed(work->strikes->of[action].fault);
}

void injected_detach(struct work *work)
{
    struck_count -= work->strikes != NULL;
    free(work->strikes);
}

bool injected_delays(const struct work *work)
{
    return has(work, FAULT_DELAY);
}

// What stands before hastened work in its stream is in a hurry too.
static enum urgency urgency_of(const struct CUstream_st *stream)
{
    enum urgency usual = injected_delays(stream->first) ? DELAYED : USUAL;
    for (const struct work *work = stream->first; work; work = work->next)
        if (has(work, FAULT_HASTEN))
            return HASTENED;
    return usual;
}

// Work that has begun may be waiting for other work, so it holds nothing back.
bool injected_holds_back(const struct CUstream_st *stream,
                         bool (*is_ready)(const struct CUstream_st *stream))
{
    if (!struck_count || stream->first->begun)
        return false;
    enum urgency own = urgency_of(stream);
    for (const struct CUstream_st *other = &streams; other; other = other->next)
        if (is_ready(other) && !other->first->begun && urgency_of(other) > own)
            return true;
    return false;
}

// Only the outermost extent shrinks, so the rest keeps its place in a staged source.
struct transfer injected_cut(const struct transfer *transfer)
{
    struct transfer part = *transfer;
    struct cudaExtent *extent = &part.box.extent;
    struct strike strike;
    if (transfer_is_empty(transfer) || !strikes_land(FAULT_TRUNCATE, &strike))
        return part;
    if (extent->depth > 1)
        extent->depth = strike.lot % extent->depth;
    else if (extent->height > 1)
        extent->height = strike.lot % extent->height;
    else
        extent->width =
            strike.lot % extent->width / MAX(part.pattern_size, 1) * MAX(part.pattern_size, 1);
    return part;
}

static bool is_in_a_hurry(const struct CUstream_st *stream)
{
    return urgency_of(stream) == HASTENED && !stream->first->begun &&
           stream->first->type != cudaGraphNodeTypeHost;
}

// The call is over once none are offered, and hastened work then runs as far as it can.
strikes_offer_function quench_strikes_1;
void quench_strikes_1(const struct strike *strikes, size_t count)
{
    static _Thread_local struct strikes offered;
    offered = (struct strikes){0};
    offered_strikes = count ? &offered : NULL;
    for (size_t i = 0; i < count; i++)
        offered.of[strikes[i].fault->action] = strikes[i];
    if (count)
        return;
    lock_take();
    while (struck_count && scheduler_step_if(is_in_a_hurry))
        continue;
    lock_release();
}
