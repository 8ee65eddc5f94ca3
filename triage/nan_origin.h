// Finds the birth of the NaN or infinity behind a failed assertion, by running the input again in a
// process whose kernels follow such values. The runs that found it paid nothing for that.
#pragma once

#include "triage/runner.h"

// {0} is ready. The process starts when it is first needed.
struct nan_tracer {
    struct target target; // borrows its strings
    struct runner runner;
};

// Sets the `nan_origin` of a finding that `input` gave under `environment`, if it has one. What
// goes wrong is told on standard error, and leaves the finding as it was.
void nan_tracer_explain(struct nan_tracer *tracer, const struct target *target,
                        const struct input *input, const struct environment *environment,
                        struct finding *finding);
void nan_tracer_close(struct nan_tracer *tracer);
