// Runs one input, or one program, under other schedules and fills, and promotes the warnings that
// bite there.
#pragma once

#include "triage/explanation.h"
#include "triage/oracle.h"
#include "triage/policy.h"

// A signature that any of the runs showed.
struct observation {
    struct finding finding;         // an error, if it has a proof
    struct proof proof;             // or none
    struct environment environment; // the proof's, or else the first that showed it
    bool varied;                    // it takes another environment than the subject's own
    struct explanation explanation; // none, unless the caller adds it
};

// The copy has no explanation.
struct observation observation_copy(const struct observation *observation);
void observation_free(struct observation *observation);

struct experiment {
    struct subject subject;
    const struct policy *policy; // no schedule is aimed at a warning that it hides

    // How many schedules to try; with any, every fill is tried too. With none, a run that shows a
    // warning is still compared with the plain schedule and fill, so that a proof replays.
    uint64_t schedules;
    uint64_t seed;

    // If set, only this warning's factor is varied, and only until it causes a fault.
    const struct finding *aim;

    // If set, the fusings are compared too, and the serial build if it has a subject.
    struct oracle *oracle;
    struct subject serial;

    // What came of it.
    struct observation *observations;
    size_t observation_count;
    uint64_t runs; // beyond the first
    bool erratic;  // two runs in one environment ended differently, and that ended the experiment
};

// Whether the first run will be compared with any other, and so needs its result.
bool experiment_compares(const struct experiment *experiment, const struct environment *own);

// Takes the findings of the first run, in the subject's `own` environment, and runs nothing.
void experiment_observe(struct experiment *experiment, const struct environment *own,
                        const struct verdict *first);

// Goes on from there. If a run fails, what was observed until then stands.
bool experiment_run(struct experiment *experiment, const struct environment *own,
                    const struct verdict *first, struct error *error);

// Frees what came of it, and leaves the settings.
void experiment_clear(struct experiment *experiment);
