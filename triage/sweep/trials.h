// What the sweep of a program and that of a target share.
#pragma once

#include "triage/sweep/sweep.h"

// One run with one fault.
struct trial {
    struct verdict verdict;
    enum sweep_outcome outcome;
    char *detail; // what decided it, or NULL
};

struct sweep_subject {
    const json_t *trace;         // the journal's records of the calls of a clean run
    const struct verdict *clean; // whose warnings are no fault's doing
    const char *input;           // a path, or NULL

    // Fills in a trial of {0}, which is freed whatever the result.
    bool (*try)(void *context, const struct fault *fault, struct trial *trial, struct error *error);
    void *context;
};

bool trials_run(struct sweep *sweep, const struct sweep_subject *subject, struct error *error);

// Judges a trial that had an error, or whose fault never fired. False for any other.
bool trial_ended_badly(struct trial *trial);

// Takes the detail over.
void trial_judge(struct trial *trial, enum sweep_outcome outcome, char *detail);

// True, with a finding and a remark added, if the clean run had an error.
bool sweep_is_pointless(struct sweep *sweep, const struct verdict *clean, const char *input);

// Takes the reference to the text. None is made twice.
void sweep_remark(struct sweep *sweep, json_t *text);

// After which a run counts as hung, if the clean one took this long.
double sweep_time_limit(double clean_seconds);
