#include "cli/environment_options.h"
#include "cli/inject_option.h"
#include "cli/run_report.h"
#include "core/control.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

// Bounds are how the virtual GPU finds memory at all, so only the step budget can be switched off.
static bool choose_checks(const char *list, struct program_settings *settings, struct error *error)
{
    char *copy = text_copy(list), *rest = copy;
    bool hang = !list, good = true;
    for (const char *name; good && (name = strsep(&rest, ","));) {
        if (strcmp(name, "all") == 0 || strcmp(name, "hang") == 0)
            hang = true;
        else if (strcmp(name, "none") != 0 && strcmp(name, "bounds") != 0)
            good = fail_unsupported(
                error, "--check: there is no check \"%s\"; there are bounds and hang", name);
    }
    free(copy);
    if (!hang)
        settings->step_budget = UINT64_MAX;
    return good;
}

static bool check_pattern(const char *pattern, struct error *error)
{
    regex_t compiled;
    int code = regcomp(&compiled, pattern ? pattern : "", REG_EXTENDED | REG_NOSUB);
    if (code == 0) {
        regfree(&compiled);
        return true;
    }
    char cause[200];
    regerror(code, &compiled, cause, sizeof cause);
    return fail(error, "--kernels: \"%s\" is not an extended regular expression: %s", pattern,
                cause);
}

static bool read_settings(const struct arguments *arguments, struct program_settings *settings,
                          struct error *error)
{
    *settings = (struct program_settings){.arguments = arguments->program,
                                          .kernels = option_text(arguments, "kernels")};
    if (option_given(arguments, "gpu"))
        return fail_unsupported(error, "--gpu is not supported");
    if (!arguments->program)
        return fail(error, "run: name a program after --");
    if (!report_wants_text(arguments))
        return fail(error, "--json: standard output is the program's; name a file");
    return environment_from_arguments(arguments, &settings->environment, error) &&
           inject_from_arguments(arguments, &settings->environment, NULL, error) &&
           (!settings->environment.capacity_shift || fail(error, NO_CAPACITIES)) &&
           option_number(arguments, "step-budget", 1, UINT64_MAX, &settings->step_budget, error) &&
           option_number(arguments, "devices", 1, MAX_DEVICES, &settings->devices, error) &&
           option_duration(arguments, "timeout", &settings->seconds, error) &&
           check_pattern(settings->kernels, error) &&
           choose_checks(option_text(arguments, "check"), settings, error);
}

static int run(const struct arguments *arguments)
{
    struct program_settings settings;
    struct program_run result = {0};
    struct error error;
    bool done =
        read_settings(arguments, &settings, &error) && program_run(&settings, &result, &error);
    int status = done ? run_report_print(&result) : EXIT_CLEAN;
    if (!done || !report_json(arguments, run_report_to_json(&result), &error))
        status = error_report(&error);
    journal_free(&result.journal);
    firings_free(&result.firings);
    return status;
}

static const struct command_option options[] = {
    {.name = "check", .value = "LIST", .help = "all (the default), none, or some of bounds, hang"},
    ENVIRONMENT_OPTIONS,
    {.name = "step-budget",
     .value = "N",
     .help = "loop iterations after which a block counts as hung (2^32)"},
    {.name = "devices", .value = "N", .help = "how many virtual GPUs the program sees (1)"},
    {.name = "kernels",
     .value = "REGEX",
     .help = "check only those that match; the others just run"},
    {.name = "timeout",
     .value = "TIME",
     .help = "kill the program after 90s, 5m or the like, as hung"},
    INJECT_OPTION,
    {.name = "gpu", .help = "not supported"},
    {.name = "json", .value = "FILE", .help = "write the report as JSON"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "-- PROGRAM...",
    .summary = "Run a CUDA program on the virtual GPU, with checks",
    .details =
        "Build it with nvcc -cudart shared -lineinfo. With nothing found, the exit status is the\n"
        "program's. Failed assertions and bad addresses are reported whatever --check says.",
    .example = "quench run -- ./saxpy 1000",
    .options = options,
    .takes_program = true,
    .run = run,
};
