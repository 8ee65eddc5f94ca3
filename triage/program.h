// Runs any CUDA program on the virtual GPU or a real one, and gathers what was seen there.
#pragma once

#include "core/checks.h"
#include "core/file.h"
#include "triage/experiment.h"
#include "triage/firings.h"
#include "triage/gpu/chip.h"

struct program_settings {
    const char *const *arguments; // ends with NULL
    struct environment environment;
    struct placement placement;
    check_set checks;
    uint64_t step_budget;        // 0 for the default
    uint64_t devices;            // likewise
    const char *kernels;         // the pattern for those to check; NULL for all
    double seconds;              // after which it is killed, with its children; 0 for no limit
    bool traces_calls;           // the journal is to have them all
    bool quiet;                  // it reads nothing, and its output is dropped
    const char *output, *errors; // files that get the output of a quiet one all the same
    bool may_leave_work;         // an abrupt end with launches still queued is not refused
};

struct program_run {
    struct journal journal; // with a finding for a crash or a timeout that nothing else explains
    int status;             // as a shell gives it
    bool timed_out;
    struct firings firings;
    bool interrupted; // by Ctrl-C
};

// Adds the changes to the environment under which a program and its children load the virtual GPU
// in place of NVIDIA's libraries, or those under the watch. They may lead through links in the
// folder `scratch`. `seconds` is the limit of the run, or 0.
bool program_environment(const char *scratch, const struct placement *placement, double seconds,
                         struct path_list *changes, struct error *error);

// Puts a library that lies beside the virtual GPU before all that those changes preload.
void program_preload(struct path_list *changes, const char *name);

// Unless it is quiet, the program shares our standard streams. Free the journal and the firings
// whatever the result.
bool program_run(const struct program_settings *settings, struct program_run *run,
                 struct error *error);

// The experiment on a program whose first run that was; it sets the subject. What ends it early
// joins the first run's `unsupported`.
void program_experiment(const struct program_settings *settings, struct program_run *first,
                        struct experiment *experiment);
