// The options that say what is checked, which findings are shown, and which make a command fail.
#pragma once

#include "cli/command.h"
#include "core/checks.h"
#include "triage/policy.h"

// clang-format off
#define CHECK_OPTION                                                                               \
    {.name = "check", .value = "LIST", .help = "all (the default), none, or names from below",     \
     CHOICES(check_names, CHECK_COUNT)}

#define POLICY_OPTIONS                                                                             \
    {.name = "suppress", .value = "FILE", .help = "leave out the signatures that it lists"},       \
    {.name = "fail-on", .value = "SEVERITY", .help = "warning (the default), or only error",       \
     CHOICES(severity_names, SEVERITY_NOTE)},                                                      \
    {.name = "notes", .help = "show notes too; they never change the exit status"}
// clang-format on

// Leaves the set alone if the option was not given.
bool checks_from_arguments(const struct arguments *arguments, check_set *checks,
                           struct error *error);
void checks_print_help(FILE *stream);

// Free the policy whatever the result.
bool policy_from_arguments(const struct arguments *arguments, struct policy *policy,
                           struct error *error);
