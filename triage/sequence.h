// Runs events one after another as a job would: in one process, with no reset between them. After
// an error it goes on from the next event, with the target cleared.
#pragma once

#include "triage/guilt.h"

// The most that is held in memory, and so the furthest that a predecessor can lie back. The last
// event before that limit runs again as the first after it.
#define SEQUENCE_BYTES ((size_t)32 << 20)

// Where an event was read.
struct whence {
    const char *file; // lent
    uint64_t index;
};

struct incident {
    const struct finding *finding;
    const char *file;
    const struct fuzz_case *ran;  // the events since the target was cleared, and their environment
    const struct whence *whences; // of those
    const struct guilt *guilt;    // NULL for a warning, and for what the policy hides
};

struct sequence {
    // Set these, and leave the rest zero.
    struct runner *runner;
    const struct policy *policy;
    struct environment environment;
    bool repeats; // each event has run before, so the target's output is dropped
    void *context;

    // Gets each finding. The device tells a warning only for the first event that shows it.
    bool (*tell)(void *context, const struct incident *incident, struct error *error);

    uint64_t launches;

    // The events that wait.
    struct fuzz_case window;
    struct whence *whences;
    size_t size, fed_count;
};

// Takes the event over, and may run those that wait.
bool sequence_add(struct sequence *sequence, struct event *event, struct whence whence,
                  struct error *error);

// Runs the rest.
bool sequence_finish(struct sequence *sequence, struct error *error);

void sequence_free(struct sequence *sequence);
