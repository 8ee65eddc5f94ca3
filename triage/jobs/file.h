// The events of cases, as the FRD file that a framework job is given.
#pragma once

#include "core/input.h"
#include "corpus/case.h"
#include "corpus/frd.h"

// An event of a case.
struct job_event {
    const struct input *input;
    uint32_t index;
};

// Fails as unsupported, with the event and the cause, unless FRD can carry the whole input.
bool job_can_carry(const struct input *input, struct error *error);
bool job_can_carry_case(const struct fuzz_case *input, struct error *error);

// Adds them to the file, each with a TCDS record. One without a run gets that of the first event,
// and its lumisection.
bool job_events_to_frd(const struct job_event *events, size_t count, struct frd_file *file,
                       struct error *error);

// Free its bytes whatever the result.
bool job_events_to_case(const struct job_event *events, size_t count,
                        const struct environment *environment, struct input *input,
                        struct error *error);

// "run:lumi:event", to free().
char *job_event_name(struct job_event event);
