// For callers that run their inputs one at a time: a framework job runs them all beforehand, in one
// start, and the runner then answers from memory for each that ran without an error. For any other
// target these do nothing.
#pragma once

#include "triage/runner.h"

// What a caller should foresee at once, at most.
#define FORESIGHT_INPUTS 4096
#define FORESIGHT_BYTES ((size_t)256 << 20)

// In place of what was foreseen before. Those that have faults, or that FRD cannot carry, are left
// for their own turn.
bool foresee(struct runner *runner, const struct input *inputs, size_t count, struct error *error);

// The same for as many of these files as is fair, whose number it gives: each case, or else with
// `splits` each event of another file. Bad files are passed over in silence.
struct foreseen_files {
    const char *const *paths;
    size_t count;
    bool splits;
    void *context;
    bool (*adjust)(void *context, struct environment *environment, struct error *error);
};
bool foresee_files(struct runner *runner, struct foreseen_files *files, struct error *error);

// Hands over the verdict, if the input was foreseen. Each is given once.
bool foresight_take(struct foresight *foresight, const struct input *input,
                    struct verdict *verdict);

// Takes NULL too.
void foresight_free(struct foresight *foresight);
