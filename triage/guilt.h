// Tells by experiment whether an event fails alone, or which of those before it it needs.
#pragma once

#include "corpus/case.h"
#include "triage/runner.h"

struct guilt {
    size_t *events; // those that it takes, by their places and in order; the last is the guilty one
    size_t count;
    bool repeats; // if not, the fault never came again, and all the events are listed
};

// The last of these events gave `signature`. Free the guilt's events whatever the result.
bool guilt_establish(struct runner *runner, const struct fuzz_case *ran, const char *signature,
                     struct guilt *guilt, struct error *error);

// Those events as a case. Free its bytes.
struct input guilt_reproducer(const struct guilt *guilt, const struct fuzz_case *ran);

// Sees to it that the next input meets nothing that an earlier one has left in the target.
void guilt_clear_target(struct runner *runner);
