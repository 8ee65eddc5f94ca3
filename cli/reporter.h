// How run and replay tell of their findings and their experiments.
#pragma once

#include "cli/environment_options.h"
#include "cli/policy_options.h"
#include "triage/experiment.h"
#include "triage/gpu/chip.h"

#define SCHEDULES_OPTION                                         \
    {                                                            \
        .name = "schedules", .value = "N",                       \
        .help = "try N more, and each fill, to promote warnings" \
    }

struct reporter {
    const struct arguments *arguments;
    struct policy policy;
    struct placement placement; // for the command to set
    uint64_t schedules;
    bool names_fusing;  // in a replay command, even if it is the usual one
    bool sums_up;       // errors too are printed once, since a summary will name the rest
    FILE *text;         // or NULL
    const char *prefix; // of each message

    json_t *findings; // an array of those shown
    json_t *printed;  // the signatures of the warnings and notes; each is printed once
    uint64_t repeats; // that were not printed again
    uint64_t trials;
    bool erratic;
};

// Close the reporter whatever the result.
bool reporter_open(struct reporter *reporter, const struct arguments *arguments, FILE *text,
                   const char *prefix, struct error *error);
void reporter_close(struct reporter *reporter);

// Takes in what an experiment observed. True if that calls for EXIT_FINDINGS.
bool reporter_tell(struct reporter *reporter, const struct experiment *experiment);

// What a reader must know to trust the findings: the checks, experiments and suppressions.
void reporter_print_scope(const struct reporter *reporter, check_set checks);

// Adds the same and the findings to a document, and gives that back.
json_t *reporter_add_json(const struct reporter *reporter, check_set checks, json_t *document);
