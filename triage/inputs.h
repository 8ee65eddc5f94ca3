// Files and folders as the inputs of a target: cases, FRD and ROOT files, or any bytes.
#pragma once

#include "core/input.h"
#include "corpus/case.h"

#include <jansson.h>

struct input_walk {
    // Gets each case whole, and each event of another file as a case of its own. It may change
    // the case. False ends the walk.
    bool (*visit)(void *context, const char *path, struct fuzz_case *input, struct error *error);

    // If this is set it gets every file instead, as plain bytes with its environment.
    bool (*visit_bytes)(void *context, const char *path, const struct input *input,
                        struct error *error);
    void *context;
    const char *collection; // like the next, as in corpus/walk.h
    bool as_in_folder;

    // For the visit: where the input lies (the index is 0 at the start of each file), and what a
    // seeded case says of where it came from (else the file is NULL).
    struct origin origin, noted;
    bool is_case; // and not an event of raw data

    // If this is set, what it refuses is reported as a bad file is, and is not visited.
    bool (*admits)(const struct fuzz_case *input, struct error *error);

    json_t *unreadable;      // if set, an array that gets the `input` and `message` of bad files
    json_t *notices;         // as in corpus/notices.h, or NULL
    enum exit_status status; // the worst that they call for
};

// Bad files are reported and judged as corpus/walk.h says. Findings outrank status 2.
bool inputs_walk(struct input_walk *walk, const char *path, struct error *error);

// A case holds its environment in its bytes, and any other input beside them.
bool input_environment(const struct input *input, struct environment *environment,
                       struct error *error);

// A copy in another environment. Free its bytes whatever the result.
bool input_vary(const struct input *input, const struct environment *environment,
                struct input *varied, struct error *error);
