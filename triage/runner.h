// Runs inputs one at a time in a target's process, which is started again when it dies.
#pragma once

#include "core/process.h"
#include "triage/firings.h"
#include "triage/target.h"

struct runner {
    const struct target *target;
    char *folder; // temporary; it holds the channel
    struct channel channel;
    struct process process;
    unsigned detectors;      // those that the target reads; 0 if it takes bytes, not cases
    struct firings *firings; // if the caller sets it, each input is added
};

struct verdict {
    struct finding *findings; // errors and warnings, host crashes too; `input` is not set
    size_t finding_count;
    size_t events; // how many were run: an error ends a case early
    uint64_t launches;
};

// Returns once the target's kernels are compiled. Close the runner whatever the result.
bool runner_open(struct runner *runner, const struct target *target, struct error *error);
void runner_close(struct runner *runner);

// False if the input could not be checked: the virtual GPU refused it, the target would not start,
// or the user interrupted. Free the verdict whatever the result.
bool runner_run(struct runner *runner, const struct input *input, struct verdict *verdict,
                struct error *error);
void verdict_free(struct verdict *verdict);

// The finding in a report, to free. A refusal is an error. `explained` is false for a death of
// which the process said nothing, so that it may have been killed from outside.
bool report_to_finding(const struct report *report, struct finding *finding, bool *explained,
                       struct error *error);
