// The options that choose the environment of a run.
#pragma once

#include "cli/command.h"
#include "core/environment.h"

// clang-format off
#define ENVIRONMENT_OPTIONS                                                                        \
    {.name = "schedule", .value = "S", .help = "shuffle threads by this seed; 0 does not"},        \
    {.name = "fill", .value = "NAME", .help = "what fresh memory holds: zero, junk, nan, stale",   \
     CHOICES(fill_names, FILL_COUNT)},                                                             \
    {.name = "fusing", .value = "NAME", .help = "which product joins a sum: left, right or none",  \
     CHOICES(fusing_names, FUSING_COUNT)}
// clang-format on

// Changes what the options name, and leaves the rest.
bool environment_from_arguments(const struct arguments *arguments, struct environment *environment,
                                struct error *error);
