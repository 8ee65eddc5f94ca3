#include "triage/replay.h"
#include "cli/reporter.h"
#include "cli/target_options.h"
#include "core/interrupt.h"
#include "core/text.h"

#include <inttypes.h>

// Unless --schedules asks for more.
#define ORACLE_SCHEDULES 2

static void print_summary(const struct replay *replay, size_t findings)
{
    size_t unreadable = json_array_size(replay->unreadable);
    if (replay->oracle)
        oracle_print(replay->oracle, stdout);
    firings_print(&replay->firings, stdout, "");
    if (findings)
        printf("%zu finding%s", COUNTED(findings));
    else
        printf("Nothing found");
    printf(" in %" PRIu64 " %s%s, with %" PRIu64 " kernel launch%s checked", replay->events,
           replay->takes_bytes ? "input" : "event", replay->events == 1 ? "" : "s",
           replay->launches, replay->launches == 1 ? "" : "es");
    if (unreadable)
        printf("; %zu file%s could not be read", COUNTED(unreadable));
    printf(".\n");
    if (!findings && !replay->launches && !replay->firings.faults && !replay->takes_bytes)
        printf("These events gave the target's kernels nothing to do.\n");
}

static bool adjust(void *context, struct environment *environment, struct error *error)
{
    const struct reporter *reporter = context;
    return environment_from_arguments(reporter->arguments, environment, error);
}

static bool tell(void *context, const struct experiment *experiment)
{
    return reporter_tell(context, experiment);
}

static int replay_files(struct reporter *reporter, const struct target *target, size_t first)
{
    const struct arguments *arguments = reporter->arguments;
    struct oracle oracle = {0};
    bool compares = option_given(arguments, "oracle");
    if (compares && !option_given(arguments, "schedules"))
        reporter->schedules = ORACLE_SCHEDULES;
    reporter->names_fusing |= compares;
    struct replay replay = {.policy = &reporter->policy,
                            .schedules = reporter->schedules,
                            .oracle = compares ? &oracle : NULL,
                            .explains = option_given(arguments, "explain"),
                            .context = reporter,
                            .adjust = adjust,
                            .tell = tell};
    struct error error;
    bool done = replay_run(&replay, target, arguments->operands + first,
                           arguments->operand_count - first, &error);
    interrupt_deliver();
    if (done && reporter->text && replay.events) {
        reporter_print_scope(reporter, target->checks);
        print_summary(&replay, json_array_size(reporter->findings));
    }
    int status = done ? (int)replay.status : error_report(&error);
    json_t *document = json_pack("{so sI sI sb}", "unreadable", replay.unreadable, "events",
                                 (json_int_t)replay.events, "kernel_launches",
                                 (json_int_t)replay.launches, "complete", done);
    reporter_add_json(reporter, target->checks, document);
    json_object_set_new(document, "oracle", compares ? oracle_to_json(&oracle) : json_null());
    oracle_free(&oracle);
    firings_report(&replay.firings, document);
    firings_free(&replay.firings);
    return report_json(arguments, document, &error) ? status : error_report(&error);
}

static int run(const struct arguments *arguments)
{
    struct reporter reporter;
    struct target target = {0};
    struct error error;
    size_t first = arguments->program ? 0 : 1;
    interrupt_catch();
    bool good = reporter_open(&reporter, arguments, report_wants_text(arguments) ? stdout : NULL,
                              "", &error) &&
                environment_from_arguments(arguments, &(struct environment){0}, &error) &&
                target_from_arguments(arguments, &target, &error) &&
                (arguments->operand_count > first || fail(&error, "replay: name a file to replay"));
    int status = good ? replay_files(&reporter, &target, first) : error_report(&error);
    target_free(&target);
    reporter_close(&reporter);
    return status;
}

static const struct command_option options[] = {
    TARGET_OPTIONS,
    POLICY_OPTIONS,
    SCHEDULES_OPTION,
    {.name = "oracle", .help = "compare across schedules, fills, fusing and the serial build"},
    {.name = "explain", .help = "say how often each finding repeats, and what it depends on"},
    ENVIRONMENT_OPTIONS,
    JSON_OPTION,
    {0},
};

const struct command replay_command = {
    .name = "replay",
    .operands = "TARGET FILE...",
    .summary = "Run cases, FRD or ROOT files, or other inputs, through a target",
    .details =
        TARGET_HELP "A FILE may be a folder of them. It runs in its own environment, except for\n"
                    "what --schedule, --fill and --fusing name.",
    .example = "quench replay hcal --defects all corpus",
    .options = options,
    .max_operands = ANY_NUMBER,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
