#include "triage/triage.h"
#include "cli/command.h"

static bool gather(const struct arguments *arguments, struct triage *triage, struct error *error)
{
    if (option_given(arguments, "html"))
        return fail_unsupported(error, "--html is not supported yet");
    if (option_given(arguments, "db"))
        return fail_unsupported(error, "--db is not supported yet");
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!triage_add(triage, arguments->operands[i], error))
            return false;
    if (triage->passed_over && !triage->buckets.count)
        return fail_unsupported(error, "there are no buckets, but not everything was checked");
    return triage->buckets.count || triage->unmatched.count ||
           fail(error, "%s: there is no campaign here", arguments->operands[0]);
}

static int run(const struct arguments *arguments)
{
    struct triage triage = {0};
    struct error error;
    bool good = gather(arguments, &triage, &error) &&
                report_json(arguments, triage_to_json(&triage), &error);
    if (good && report_wants_text(arguments))
        bucket_list_print(&triage.buckets, stdout);
    int status = triage.buckets.count ? EXIT_FINDINGS : EXIT_CLEAN;
    triage_free(&triage);
    return good ? status : error_report(&error);
}

static const struct command_option options[] = {
    JSON_OPTION,
    {.name = "html", .value = "DIR", .help = "not supported yet"},
    {.name = "db", .value = "FILE", .help = "not supported yet"},
    {0},
};

const struct command triage_command = {
    .name = "triage",
    .operands = "PATH...",
    .summary = "Sort the crashes of campaigns into buckets",
    .details = "A PATH is a campaign, running or not, or a folder of campaigns.",
    .example = "quench triage night --json buckets.json",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run,
};
