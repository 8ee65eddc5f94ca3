#include "triage/triage.h"
#include "cli/policy_options.h"
#include "cli/triage_reports.h"
#include "triage/briefing.h"

static bool gather(const struct arguments *arguments, struct triage *triage, struct error *error)
{
    triage->reader.patterns = patterns_standard();
    const char *path;
    for (size_t i = 0; (path = option_text_at(arguments, "patterns", i)); i++)
        if (!patterns_add_file(&triage->reader.patterns, path, error))
            return false;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!triage_add(triage, arguments->operands[i], error))
            return false;
    return !arguments->operand_count || triage->buckets.count || triage->logs ||
           triage->replays.count || triage->unmatched.count || triage->passed_over.count ||
           fail(error, "%s: there is no log or campaign here", arguments->operands[0]);
}

static int report(const struct arguments *arguments, struct triage *triage, struct policy *policy)
{
    triage_finish(triage, policy);
    if (arguments->operand_count && reports_leave_output(arguments) &&
        (triage->buckets.count || !triage->passed_over.count)) {
        if (triage->campaigns.count)
            checks_print(~triage->unchecked, "", stdout);
        progress_print_sampling(&triage->progress, stdout);
        briefing_print(triage, stdout);
        policy_print(policy, "", stdout);
    }
    if (triage->passed_over.count && !triage->buckets.count)
        fputs("quench: there are no buckets, but not everything was checked\n", stderr);
    return reports_write(arguments, triage, policy, triage_to_json(triage));
}

static int run(const struct arguments *arguments)
{
    struct triage triage = {0};
    struct policy policy;
    struct error error;
    bool good = policy_from_arguments(arguments, &policy, &error) &&
                reports_check_options(arguments, &error) && gather(arguments, &triage, &error);
    int status = good ? report(arguments, &triage, &policy) : error_report(&error);
    triage_free(&triage);
    policy_free(&policy);
    return status;
}

static const struct command_option options[] = {
    POLICY_OPTIONS,
    {.name = "patterns",
     .value = "FILE",
     .help = "more patterns for reading logs",
     .repeatable = true},
    JSON_OPTION,
    REPORT_OPTIONS,
    {0},
};

const struct command triage_command = {
    .name = "triage",
    .operands = "PATH...",
    .summary = "Sort the crashes of logs and campaigns into buckets",
    .details =
        "A PATH is a log, a campaign (running or not), what replay -o or --json wrote, a folder\n"
        "of any of them, or - for a log on standard input. A log may be compressed with gzip,\n"
        "zstd, xz or lz4. A guilty event joins the log with its run and process id.\n"
        "With --db and no PATH, it reports all that the database holds.",
    .example = "quench triage logs/ night --db triage.db --html report",
    .options = options,
    .max_operands = ANY_NUMBER,
    .run = run,
};
