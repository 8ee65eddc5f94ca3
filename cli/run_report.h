// What quench run says when the program has ended.
#pragma once

#include "cli/reporter.h"
#include "triage/program.h"

// Prints what follows the findings, and returns the status to exit with unless they call for
// another.
int run_report_print(const struct program_run *run, const struct reporter *reporter,
                     check_set checks);

json_t *run_report_to_json(const struct program_run *run, enum venue venue);
