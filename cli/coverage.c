#include "cli/command.h"
#include "triage/coverage/stored.h"

#include <string.h>

static bool report(const struct arguments *arguments, const json_t *coverage, struct error *error)
{
    const char *path = option_text(arguments, "output");
    bool to_terminal = path && strcmp(path, "-") == 0;
    if (to_terminal && !report_wants_text(arguments))
        return fail(error, "only one of --output and --json can have standard output");
    json_t *summary = coverage_summarise(coverage);
    struct buffer text = {0};
    coverage_describe(summary, &text);
    if (report_wants_text(arguments) && !to_terminal)
        text_print(stdout, "%s", buffer_text(&text));
    buffer_free(&text);
    return report_json(arguments, summary, error) && coverage_check_lines(coverage, error) &&
           (!path || coverage_write_lcov(coverage, path, error));
}

static int run(const struct arguments *arguments)
{
    const char *folder = arguments->operands[0];
    struct store store;
    struct error error;
    json_t *coverage = NULL;
    bool done = store_open(&store, folder, &error) && coverage_gather(&store, &coverage, &error) &&
                (coverage || fail_unsupported(&error,
                                              "%s: no device lines have been counted yet; they "
                                              "are once the campaign runs",
                                              folder)) &&
                report(arguments, coverage, &error);
    json_decref(coverage);
    store_close(&store);
    return done ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {
    {.name = "output",
     .value = "FILE",
     .help = "write the lines as lcov; - for standard output",
     .letter = 'o'},
    JSON_OPTION,
    {0},
};

const struct command coverage_command = {
    .name = "coverage",
    .operands = "CAMPAIGN",
    .summary = "Show the device lines, kernels and assertions that a campaign never reached",
    .details =
        "The campaign may be running. For a program or files, see --coverage of run and replay.",
    .example = "quench coverage night -o night.info",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
