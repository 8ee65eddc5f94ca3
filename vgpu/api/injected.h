// What injected faults (vgpu/device/strikes.h) do to queued work.
#pragma once

#include "vgpu/api/scheduler.h"

// As the work enters a queue, and as it leaves.
void injected_attach(struct work *work);
void injected_detach(struct work *work);

bool injected_delays(const struct work *work);

// For a stream that is ready: whether it must let another go first. It never holds back all.
bool injected_holds_back(const struct CUstream_st *stream,
                         bool (*is_ready)(const struct CUstream_st *stream));

// The part of a transfer that gets done.
struct transfer injected_cut(const struct transfer *transfer);
