#include "triage/triage.h"
#include "cli/policy_options.h"

static bool gather(const struct arguments *arguments, struct triage *triage, struct error *error)
{
    if (option_given(arguments, "html"))
        return fail_unsupported(error, "--html is not supported yet");
    if (option_given(arguments, "db"))
        return fail_unsupported(error, "--db is not supported yet");
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!triage_add(triage, arguments->operands[i], error))
            return false;
    return triage->buckets.count || triage->unmatched.count || triage->passed_over ||
           fail(error, "%s: there is no campaign here", arguments->operands[0]);
}

static int report(const struct arguments *arguments, struct triage *triage, struct policy *policy)
{
    struct error error;
    bool fails = bucket_list_sift(&triage->buckets, policy);
    if (triage->passed_over && !triage->buckets.count) {
        fail_unsupported(&error, "there are no buckets, but not everything was checked");
        return error_report(&error);
    }
    json_t *document = triage_to_json(triage);
    policy_add_json(policy, document);
    if (!report_json(arguments, document, &error))
        return error_report(&error);
    if (report_wants_text(arguments)) {
        checks_print(~triage->unchecked, "", stdout);
        bucket_list_print(&triage->buckets, stdout);
        policy_print(policy, "", stdout);
    }
    return fails ? EXIT_FINDINGS : triage->passed_over ? EXIT_UNSUPPORTED : EXIT_CLEAN;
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
