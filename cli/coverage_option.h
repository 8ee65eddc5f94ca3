// --coverage FILE, for the commands that run a program or files once.
#pragma once

#include "cli/command.h"
#include "triage/coverage/counting.h"

#define COVERAGE_OPTION                                                                         \
    {                                                                                           \
        .name = "coverage", .value = "FILE", .help = "write the device lines that ran, as lcov" \
    }

struct coverage_request {
    const char *path; // NULL if the option was not given
    struct counting counting;
    json_t *summary;
    int status; // of writing the file
};

// Before anything runs.
bool coverage_request_open(struct coverage_request *request, const struct arguments *arguments,
                           struct error *error);

// Writes the file; what runs later is not counted. The headline goes to `stream`, unless that is
// NULL, and a failure to standard error.
void coverage_request_serve(struct coverage_request *request, FILE *stream, const char *prefix);

// Adds the summary to the command's report, and gives its status: a failure if it had no other.
int coverage_request_report(const struct coverage_request *request, json_t *document, int status);

void coverage_request_close(struct coverage_request *request);
