// Whether a running engine gets on with its work, and within its memory.
#pragma once

#include "campaign/campaign.h"
#include "core/process.h"

enum ailment { AILMENT_NONE, AILMENT_STALL, AILMENT_MEMORY };

// {0} is an engine that has just started.
struct vitals {
    double looked, moved; // by monotonic_seconds
    double allowed;       // seconds from `moved` on, in its present state
    uint64_t inputs;
    uint64_t resident;    // bytes, of the engine, its input's process and that one's children
    uint64_t children;    // their part
    double weigh_at;      // when that is next due
    uint64_t heavy_since; // 1 more than `inputs` when that passed the limit; or 0
};

// Call it several times a second. It also holds each input to its own limits (target_watch), but
// counts no time against one during which it, its engine or we were stopped.
enum ailment vitals_check(struct vitals *vitals, const struct campaign_settings *settings,
                          const struct process *engine, struct channel *channel);
