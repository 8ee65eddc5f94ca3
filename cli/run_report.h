// What quench run says when the program has ended.
#pragma once

#include "triage/program.h"

// Prints to standard error, and returns the status to exit with.
int run_report_print(const struct program_run *run);

json_t *run_report_to_json(const struct program_run *run);
