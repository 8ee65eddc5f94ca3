// The description of a campaign, which fuzz and submit both take.
#pragma once

#include "campaign/campaign.h"
#include "cli/settings_file.h"
#include "cli/target_options.h"

// Submit hands on what it does not know, and sends along the values called FILE, DIR or PATH.
// clang-format off
#define FUZZ_OPTIONS                                                                               \
    {.name = "output", .value = "CAMPAIGN", .help = "the campaign's folder", .letter = 'o'},       \
    SETTINGS_OPTION,                                                                               \
    {.name = "corpus", .value = "DIR", .help = "inputs to start from (default: simulated)"},       \
    {.name = "engine", .value = "NAME", .help = "libfuzzer, afl or both (default; a program: afl)",\
     CHOICES(engine_choice_names, ENGINE_CHOICES)},                                                \
    {.name = "time", .value = "TIME", .help = "end after 90s, 5m, 8h (default: at Ctrl-C)"},       \
    {.name = "runs", .value = "N", .help = "end after at least this many executions"},             \
    {.name = "jobs", .value = "N", .help = "cores to use (default: one for each engine)"},         \
    {.name = "seed", .value = "S", .help = "for simulated seeds and libFuzzer (default 1)"},       \
    {.name = "hook", .value = "COMMAND", .help = "run this for each new bucket, with no shell"},   \
    {.name = "max-memory", .value = "SIZE",                                                        \
     .help = "restart a worker that holds more (default 2G)"},                                     \
    {.name = "max-disk", .value = "SIZE", .help = "keep the folder within this (default 4G)"},     \
    {.name = "stall", .value = "TIME",                                                             \
     .help = "restart a worker that is idle so long (default 1m)"},                                \
    {.name = "oracle", .help = "compare cases across environments and with the serial build"},     \
    {.name = "thorough", .help = "check every input for races, not only some"},                    \
    TARGET_OPTIONS,                                                                                \
    POLICY_OPTIONS
// clang-format on

struct fuzz_request {
    struct campaign_settings settings; // points at the others
    struct target target;
    struct policy policy;
    struct path_list hook;
};

// `member` is as in the settings. Free the request whatever the result.
bool fuzz_request_read(struct fuzz_request *request, const struct arguments *arguments,
                       const char *member, struct error *error);
void fuzz_request_free(struct fuzz_request *request);

settings_check fuzz_check_values;
