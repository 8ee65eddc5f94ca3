#include "triage/triage.h"
#include "cli/policy_options.h"
#include "triage/briefing.h"

static bool gather(const struct arguments *arguments, struct triage *triage, struct error *error)
{
    if (option_given(arguments, "html"))
        return fail_unsupported(error, "--html is not supported yet");
    if (option_given(arguments, "db"))
        return fail_unsupported(error, "--db is not supported yet");
    triage->reader.patterns = patterns_standard();
    const char *path;
    for (size_t i = 0; (path = option_text_at(arguments, "patterns", i)); i++)
        if (!patterns_add_file(&triage->reader.patterns, path, error))
            return false;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!triage_add(triage, arguments->operands[i], error))
            return false;
    return triage->buckets.count || triage->logs || triage->unmatched.count ||
           triage->passed_over.count ||
           fail(error, "%s: there is no log or campaign here", arguments->operands[0]);
}

static int report(const struct arguments *arguments, struct triage *triage, struct policy *policy)
{
    struct error error;
    bool fails = triage_finish(triage, policy);
    if (triage->passed_over.count && !triage->buckets.count) {
        fail_unsupported(&error, "there are no buckets, but not everything was checked");
        return error_report(&error);
    }
    json_t *document = triage_to_json(triage);
    policy_add_json(policy, document);
    if (!report_json(arguments, document, &error))
        return error_report(&error);
    if (report_wants_text(arguments)) {
        if (triage->campaigns)
            checks_print(~triage->unchecked, "", stdout);
        briefing_print(triage, stdout);
        policy_print(policy, "", stdout);
    }
    return fails ? EXIT_FINDINGS : triage->passed_over.count ? EXIT_UNSUPPORTED : EXIT_CLEAN;
}

static int run(const struct arguments *arguments)
{
    struct triage triage = {0};
    struct policy policy;
    struct error error;
    bool good =
        policy_from_arguments(arguments, &policy, &error) && gather(arguments, &triage, &error);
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
    {.name = "html", .value = "DIR", .help = "not supported yet"},
    {.name = "db", .value = "FILE", .help = "not supported yet"},
    {0},
};

const struct command triage_command = {
    .name = "triage",
    .operands = "PATH...",
    .summary = "Sort the crashes of logs and campaigns into buckets",
    .details =
        "A PATH is a log, a campaign (running or not), a folder of either, or - for a log on\n"
        "standard input. A log may be compressed with gzip, zstd, xz or lz4.",
    .example = "quench triage logs/ night --json buckets.json",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
