// Which of the injected faults, and whether the shrunken capacities, a finding depends on.
#pragma once

#include "triage/runner.h"

// With a target and nothing else, it is ready. It starts a process of its own when it first must.
struct needs {
    const struct target *target;
    struct target plain; // the same, without faults of its own
    struct runner runner;
};

// Sets the `needs` of a finding that this input has shown, by replaying it without each in turn.
// It leaves the finding alone if nothing was injected, or if that does not repeat.
bool needs_find(struct needs *needs, const struct input *input, struct finding *finding,
                struct error *error);

// The same for whatever `test` looks for: the words, to free(), of what it cannot do without.
typedef bool needs_test(void *context, const struct environment *environment, bool *shows,
                        struct error *error);
bool needs_pare_down(needs_test *test, void *context, struct environment least, char **words,
                     struct error *error);

void needs_close(struct needs *needs);
