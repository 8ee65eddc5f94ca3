// The part of `quench triage` that follows the buckets: the database, --verify and the reports.
#pragma once

#include "cli/gpu_options.h"
#include "triage/dossier.h"

// clang-format off
#define REPORT_OPTIONS                                                                             \
    {.name = "html", .value = "DIR", .help = "write pages that open from DIR/index.html"},         \
    {.name = "markdown", .value = "FILE", .help = "write text for an issue; - for standard output"}, \
    {.name = "junit", .value = "FILE", .help = "write JUnit XML; - for standard output"},          \
    {.name = "reproducers", .value = "DIR", .help = "write each bucket's best reproducer there"},  \
    {.name = "db", .value = "FILE", .help = "remember the buckets in this SQLite database"},       \
    {.name = "mark", .value = "ID=STATE", .repeatable = true,                                      \
     .help = "set a bucket to new, known, fixed, regressed or ignored"},                           \
    {.name = "note", .value = "TEXT", .help = "with --mark: a note; - removes it"},                \
    {.name = "link", .value = "URL", .help = "with --mark: a link; - removes it"},                 \
    {.name = "verify", .help = "replay the database's reproducers against the present build"},     \
    {.name = "target", .value = "[OLD=]NEW", .repeatable = true,                                   \
     .help = "with --verify: the new build has another path"},                                     \
    {.name = "defects", .value = "LIST", .help = "with --verify: these instead; or none"},         \
    {.name = "schedules", .value = "N", .help = "with --verify: how many to try before \"fixed\""}, \
    {.name = "timeout", .value = "TIME", .help = "with --verify or --gpu: for one input (2m)"},    \
    {.name = "gpu", .help = "try each bucket's reproducers on a real GPU, and mark it"},           \
    WATCHDOG_OPTION
// clang-format on

// Refuses options that make no sense together, before any work is done.
bool reports_check_options(const struct arguments *arguments, struct error *error);

// False if a report takes standard output.
bool reports_leave_output(const struct arguments *arguments);

// Takes the document over, sees to the database, and writes every report. Gives the exit status.
int reports_write(const struct arguments *arguments, const struct triage *triage,
                  struct policy *policy, json_t *document);
