// How one run of an input or a program went.
#pragma once

#include "core/features.h"
#include "core/finding.h"
#include "core/result.h"

// {0} is a run with nothing in it.
struct verdict {
    struct finding *findings; // as they came, host crashes too; `input` is not set
    size_t finding_count;
    size_t events; // how many were run: an error ends a case early
    uint64_t launches;
    int status;     // a plain program's, as a shell gives it
    bool disturbed; // an injected fault has fired
    uint32_t
        objections; // errors that a target reported after such a fault; or it rejected the input
    int64_t gained; // allocations, streams and events that a target holds more than before
    struct result result;         // if it was asked for, and the target supplies one
    struct feature_list features; // if they were asked for; also of a launch that failed
};

// The first error, or NULL.
const struct finding *verdict_error(const struct verdict *verdict);

// The warning with this signature, or NULL.
const struct finding *verdict_warning(const struct verdict *verdict, const char *signature);

void verdict_free(struct verdict *verdict);
