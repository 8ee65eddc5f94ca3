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

    json_t *unreadable;      // if set, an array that gets the `input` and `message` of bad files
    enum exit_status status; // the worst that they call for
};

// A bad file is reported on standard error, and the walk goes on; the events before its damage
// are visited. Within a folder, a file of another kind is passed over unless its name claims more.
bool inputs_walk(struct input_walk *walk, const char *path, struct error *error);

// A case holds its environment in its bytes, and any other input beside them.
bool input_environment(const struct input *input, struct environment *environment,
                       struct error *error);

// A copy in another environment. Free its bytes whatever the result.
bool input_vary(const struct input *input, const struct environment *environment,
                struct input *varied, struct error *error);
