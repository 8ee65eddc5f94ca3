// The user's command, run once for each bucket and for one at a time. Nothing that it does can fail
// or hold up the campaign.
#pragma once

#include "campaign/ledger.h"
#include "core/process.h"

struct hook {
    const struct ledger *ledger; // set this, and leave the rest zero
    size_t caught_up;            // with this many of its announced buckets
    struct process process;
    double started; // by monotonic_seconds
};

// Call it often. True while the command runs.
bool hook_tend(struct hook *hook);

// Goes on until no bucket waits, or until `deadline`. Those that still do wait for the next run.
void hook_finish(struct hook *hook, double deadline);
