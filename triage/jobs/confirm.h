// Which events of a batch it takes to bring a finding about, by running parts of the batch again.
#pragma once

#include "triage/jobs/pass.h"

#define NO_HINT SIZE_MAX

// How far to go: to the guilty input, to its event, or on to the predecessors that it needs.
enum confirmation_need { NEED_INPUT, NEED_EVENT, NEED_REPRODUCER };

struct confirmation {
    // Set these, and leave the rest zero.
    struct runner *runner;
    struct job_session *session;
    struct job_order order; // the events that came before the finding, and perhaps some after it
    const struct finding *finding;
    size_t hint;    // the event that the progress lines point to, or NO_HINT
    uint32_t doubt; // as in the pass
    enum confirmation_need need;

    // The events that have shown it in a pass of their own, the guilty one last; or none. To
    // free().
    struct job_event *kept;
    size_t kept_count;
};

bool confirmation_run(struct confirmation *confirmation, struct error *error);
