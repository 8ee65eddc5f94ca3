// The options that every command which runs a target has.
#pragma once

#include "cli/gpu_options.h"
#include "cli/inject_option.h"
#include "cli/policy_options.h"
#include "triage/target.h"

// clang-format off
#define TARGET_OPTIONS                                                                             \
    CHECK_OPTION,                                                                                  \
    {.name = "defects", .value = "LIST", .help = "switch these on, parted by commas; or all"},     \
    {.name = "conditions", .value = "DIR", .help = "load cabling and electronics maps from here"}, \
    {.name = "timeout", .value = "TIME", .help = "an input that takes longer hangs (default 2m)"}, \
    {.name = "serial", .value = "PATH", .help = "the same code built for the CPU, to compare"},    \
    INJECT_OPTION,                                                                                 \
    GPU_OPTIONS,                                                                                   \
    {.name = "frd", .help = "the program is a framework job, which reads FRD files"},              \
    {.name = "progress", .value = "REGEX", .help = "its line for each event (Begin processing)"}
// clang-format on

#define TARGET_HELP                                                                               \
    "TARGET is pipeline, pixel, hcal, ecal or dma, or the path of your own. Leave it out for a\n" \
    "plain program that reads a file, and end the command with -- PROGRAM @@. With --frd,\n"      \
    "that program gets many events in each file.\n"

// The target is the program after --, or else the first operand. Free it whatever the result.
// Whether there is a GPU for it is left to placement_check, since it may run elsewhere.
bool target_from_arguments(const struct arguments *arguments, struct target *target,
                           struct error *error);
