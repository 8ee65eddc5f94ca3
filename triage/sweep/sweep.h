// Fails each call of a clean run in turn, and sorts what comes of it. docs/sweep.md has the rules.
#pragma once

#include "core/environment.h"
#include "triage/program.h"
#include "triage/target.h"

// The symbol, and the name in JSON. The order is that of a report, and all but the last three are
// findings.
#define SWEEP_OUTCOMES(X)    \
    X(CRASH, "crash")        \
    X(HANG, "hang")          \
    X(WRONG, "wrong-result") \
    X(LEAK, "leak")          \
    X(HANDLED, "handled")    \
    X(MASKED, "masked")      \
    X(UNJUDGED, "not-judged")

#define X(symbol, name) SWEEP_##symbol,
enum sweep_outcome { SWEEP_OUTCOMES(X) SWEEP_OUTCOME_COUNT };
#undef X

extern const char *const sweep_outcome_names[SWEEP_OUTCOME_COUNT];

#define DEFAULT_CALLS_PER_SITE 3

// Each costs a whole time limit, so a way of failing is given up after this many.
#define MOST_HANGS 8

struct sweep {
    uint64_t calls_per_site;    // the first ones, and the last
    const struct fault *only;   // if set, no other is tried
    struct placement placement; // of its subjects, for the report

    // Called with each site of `sites` when it is done.
    void (*tell)(const json_t *site);

    // What has been seen, over all subjects. The arrays are those of the JSON document.
    json_t *sites;
    json_t *remarks; // texts: what limits the comparison with a clean run
    struct finding *findings;
    size_t finding_count;
    uint64_t calls, calls_left_out, runs_left_out;
    uint64_t outcomes[SWEEP_OUTCOME_COUNT];
};

// Each adds to the sweep. An error in the clean run becomes a finding, and then no call is failed.
// A time limit of 0 stands for one that follows from the clean run.
bool sweep_program(struct sweep *sweep, const struct program_settings *settings,
                   struct error *error);
bool sweep_target(struct sweep *sweep, const struct target *target,
                  bool (*adjust)(void *context, struct environment *, struct error *),
                  void *context, const char *const *paths, size_t path_count, struct error *error);

void sweep_free(struct sweep *sweep);
