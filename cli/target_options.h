// The options that every command which runs a target has.
#pragma once

#include "cli/command.h"
#include "triage/target.h"

// clang-format off
#define TARGET_OPTIONS                                                                             \
    {.name = "defects", .value = "LIST", .help = "switch these on, parted by commas; or all"},     \
    {.name = "conditions", .value = "DIR", .help = "load cabling and electronics maps from here"}, \
    {.name = "timeout", .value = "TIME", .help = "an input that takes longer hangs (default 2m)"}, \
    {.name = "gpu", .help = "not supported yet"},                                                  \
    {.name = "frd", .help = "not supported yet"}
// clang-format on

// The first operand names the target. Free it whatever the result.
bool target_from_arguments(const struct arguments *arguments, struct target *target,
                           struct error *error);
