// Keeps the workers going until a limit is reached, and shares its own time between them and the
// work on the side: experiments, aftercare, sharing and pruning.
#pragma once

#include "campaign/aftercare.h"
#include "campaign/batch/sharing.h"
#include "campaign/build.h"
#include "campaign/crew.h"
#include "campaign/hook.h"
#include "campaign/laboratory.h"
#include "campaign/lines.h"
#include "campaign/pruner.h"

struct supervisor {
    struct ledger *ledger;
    const struct build *build;
    struct lines *lines;

    struct crew crew;
    struct laboratory laboratory;
    struct aftercare aftercare;
    struct pruner pruner;
    struct sharing sharing;
    struct hook hook;

    struct progress before;      // of all workers, when the engines started
    uint64_t earlier_executions; // of this run's workers, by then
    uint64_t executions;         // of theirs since, once they have stopped
    uint64_t disk;               // bytes
    double measure_at;           // when that is next due, by monotonic_seconds; like the next three
    double tended, saved;
    double finish_by; // once the engines have stopped
    bool cut_short;   // the time ran out during work on the side
    bool rebuilt;     // the target's file has changed under the workers
};

// Nothing is started yet. The supervisor must not move afterwards.
void supervisor_open(struct supervisor *supervisor, struct ledger *ledger,
                     const struct build *build, struct lines *lines);

// Runs the engines, and stops them again.
bool supervisor_fuzz(struct supervisor *supervisor, struct error *error);

// Gives the buckets a little more time. A signal that came before leaves a moment for this; one
// that comes now ends it.
bool supervisor_finish(struct supervisor *supervisor, struct error *error);

// Lets the hook catch up, and waits for the last processes to end. `executions` and `rebuilt` stay.
void supervisor_close(struct supervisor *supervisor);

// Whether an interrupt is all that went wrong. What it keeps from being taken in stays in the
// scratch folders, for the next run.
bool is_interrupt(const struct error *error);
