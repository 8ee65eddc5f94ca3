// Finds in a file the finding to minimise, and the input that shows it. It runs the file as a
// replay does, until no later event could give a better one.
#pragma once

#include "triage/runner.h"

struct pick {
    // Set these, and leave the rest zero.
    const char *wanted; // a signature, its id or a part of it; or NULL for the gravest finding
    bool compares;      // with the oracle
    void *context;
    bool (*adjust)(void *context, struct environment *environment, struct error *error);

    struct input input;
    struct observation goal;
};

// Fails if nothing is found, or if several findings of one input fit what is wanted. Free the pick
// whatever the result.
bool pick_from_file(struct pick *pick, const struct target *target, const char *path,
                    struct error *error);
void pick_free(struct pick *pick);
