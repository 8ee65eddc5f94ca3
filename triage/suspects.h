// The events that a log holds against its job.
#pragma once

#include "corpus/event.h"

struct suspects {
    struct event_id *events; // to free(); a lumisection of 0 is not known
    size_t count;
};

// If an exception blames a module on an event, that is the one. Otherwise they are the event that
// the crash names and the last that each stream had begun. There may be none.
bool suspects_read(const char *path, struct suspects *suspects, struct error *error);
