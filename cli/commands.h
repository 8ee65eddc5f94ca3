// All subcommands, and what is said of the command as a whole. --help, the manual page and the
// completions are made from these.
#pragma once

#include "cli/command.h"

#define QUENCH_SUMMARY \
    "Fuzz CUDA programs, with or without a GPU, and sort their crashes into faults"
#define QUENCH_USAGE "COMMAND [OPTION...] [OPERAND...]"

extern const struct command *const commands[]; // ends with NULL
extern const char *const exit_status_meanings[EXIT_UNSUPPORTED + 1];

// NULL, with the error, if there is none of that name.
const struct command *commands_find(const char *name, struct error *error);
