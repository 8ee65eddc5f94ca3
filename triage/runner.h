// Runs inputs one at a time in a target's process, which is started again when it dies.
#pragma once

#include "core/process.h"
#include "triage/experiment.h"
#include "triage/firings.h"
#include "triage/target.h"

// With a target and nothing else, it is ready to run, and starts the process when it must.
struct runner {
    const struct target *target;
    bool wants_notes;
    bool wants_features;     // in each verdict
    struct firings *firings; // if the caller sets it, the first run of each input is added

    // If this is set, it is called several times a second while the runner waits, and false ends
    // the run. Such a runner works in the background, and the target's output is dropped.
    bool (*tend)(void *context, struct error *error);
    void *context;

    char *folder; // temporary; it holds the channel
    struct channel channel;
    struct process process;
    unsigned detectors;   // those that the target reads; 0 if it takes bytes, not cases
    struct verdict early; // the warnings and notes of the first start, for the first input
    bool has_started;
    double compile_seconds; // within inputs so far

    struct serial_runner *serial; // for the target's second build, once that is needed
    struct framework *framework;  // if the target is a framework job,
    struct foresight *foresight;  // and what it has run ahead
};

// A `tend` for a runner that is only to be quiet.
bool runner_tend_nothing(void *context, struct error *error);

// Returns once the target's kernels are compiled; a framework job starts only with its first input.
// Close the runner whatever the result.
bool runner_open(struct runner *runner, const struct target *target, struct error *error);
void runner_close(struct runner *runner);

// The same for a runner that is set up already.
bool runner_start(struct runner *runner, struct error *error);

// Ends its processes, which may be busy after a run that failed. The next run starts them again.
void runner_stop(struct runner *runner);

// Makes the next input the first of a new process, as it is for `quench replay`.
void runner_renew(struct runner *runner);

// False if the input could not be checked: the virtual GPU refused it, the target would not start,
// or the user interrupted. Free the verdict whatever the result.
bool runner_run(struct runner *runner, const struct input *input, struct verdict *verdict,
                struct error *error);

// The same for many inputs, with a verdict each. A framework job gets them in one start, so prefer
// this wherever they are known beforehand. Free all verdicts whatever the result.
bool runner_run_many(struct runner *runner, const struct input *inputs, size_t count,
                     struct verdict *verdicts, struct error *error);

// False while each call would pay for a framework job's start-up.
bool runner_is_quick(const struct runner *runner);

// One input in another environment, with the canonical result and without what the target prints.
bool runner_run_under(struct runner *runner, const struct input *input,
                      const struct environment *environment, struct verdict *verdict,
                      struct error *error);

// The first, and then the experiment on that input, whose subject it sets. The verdict is that of
// the first run.
bool runner_experiment(struct runner *runner, const struct input *input,
                       struct experiment *experiment, struct verdict *verdict, struct error *error);

// One input, to run again and again: quietly, with its result, and in any environment.
struct job {
    struct runner *runner;
    const struct input *input;
};
struct builds runner_builds(struct job *job);

// True when the process is idle or has ended; false if it is still busy after a short wait.
bool runner_poll(struct runner *runner);

// Says once why a wait that began at `since` is so long.
void runner_tell_of_compiling(const struct runner *runner, double since, bool starting, bool *told);

// The finding in a report, to free. A refusal is an error. `explained` is false for a death of
// which the process said nothing, so that it may have been killed from outside.
bool report_to_finding(const struct report *report, struct finding *finding, bool *explained,
                       struct error *error);
