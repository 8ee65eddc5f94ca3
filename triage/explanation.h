// How often a reproducer shows its finding, and on what that depends. This is the data and its
// words; triage/explain.h makes it.
#pragma once

#include "core/environment.h"

#include <jansson.h>

#define EXPLANATION_VERSION 1

// What one run did. MASKED is an end in another error, which says nothing of this one.
enum showing { SHOWING_UNTRIED, SHOWING_ABSENT, SHOWING_SHOWN, SHOWING_MASKED, SHOWING_COUNT };

struct odds {
    uint32_t shown, runs;
};

// {0} is none. Each run differs from the reproducer's own in one thing.
struct explanation {
    struct odds repeats; // in its own environment
    enum showing plain_schedule;
    struct odds schedules; // the seeds from 1 on
    struct odds holds;     // schedules that hold threads back at the statement of its race
    enum showing fills[FILL_COUNT];
    enum showing fusings[FUSING_COUNT];
    enum showing serial;
    char *needs;   // the faults and capacity, as words for --inject; or NULL
    bool complete; // false if the time ran out
    bool outdated; // it was made with an earlier reproducer of the bucket
};

static inline bool explanation_exists(const struct explanation *explanation)
{
    return explanation->repeats.runs;
}

// Indented lines, to follow those of finding_describe; nothing for none.
void explanation_describe(const struct explanation *explanation, struct buffer *text);

// Null stands for none. So does a later version, which is made again when it is wanted.
json_t *explanation_to_json(const struct explanation *explanation);
struct explanation explanation_from_json(const json_t *json);

void explanation_free(struct explanation *explanation);
