#include "cli/coverage_option.h"
#include "cli/gpu_options.h"
#include "cli/inject_option.h"
#include "cli/run_report.h"
#include "core/control.h"

#include <regex.h>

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
                                          .checks = USUAL_CHECKS,
                                          .kernels = option_text(arguments, "kernels")};
    if (!placement_from_arguments(arguments, &settings->placement, error))
        return false;
    if (settings->placement.venue != VENUE_VIRTUAL)
        settings->checks = 0;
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
           checks_from_arguments(arguments, &settings->checks, error) &&
           placement_admits(&settings->placement, &settings->environment, error) &&
           placement_check(&settings->placement, error);
}

static int report(struct reporter *reporter, const struct program_settings *settings,
                  struct program_run *first, struct coverage_request *coverage)
{
    struct experiment experiment = {.policy = &reporter->policy, .schedules = reporter->schedules};
    struct error error;
    reporter->placement = settings->placement;
    coverage_request_serve(coverage, stderr, "quench: ");
    program_experiment(settings, first, &experiment);
    bool fails = reporter_tell(reporter, &experiment);
    experiment_clear(&experiment);
    int status = run_report_print(first, reporter, settings->checks);
    json_t *document = reporter_add_json(reporter, settings->checks,
                                         run_report_to_json(first, settings->placement.venue));
    status = coverage_request_report(coverage, document, status);
    if (!report_json(reporter->arguments, document, &error))
        return error_report(&error);
    return fails ? EXIT_FINDINGS : status;
}

static int run(const struct arguments *arguments)
{
    struct reporter reporter;
    struct program_settings settings;
    struct program_run first = {0};
    struct coverage_request coverage = {0};
    struct error error;
    bool done = reporter_open(&reporter, arguments, stderr, "quench: ", &error) &&
                read_settings(arguments, &settings, &error) &&
                coverage_request_open(&coverage, arguments, &error) &&
                program_run(&settings, &first, &error);
    int status = done ? report(&reporter, &settings, &first, &coverage) : error_report(&error);
    journal_free(&first.journal);
    firings_free(&first.firings);
    coverage_request_close(&coverage);
    reporter_close(&reporter);
    return status;
}

static const struct command_option options[] = {
    CHECK_OPTION,
    POLICY_OPTIONS,
    SCHEDULES_OPTION,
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
    COVERAGE_OPTION,
    GPU_OPTIONS,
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
    .print_more_help = checks_print_help,
    .run = run,
};
