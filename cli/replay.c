#include "triage/replay.h"
#include "cli/coverage_option.h"
#include "cli/replay_summary.h"
#include "cli/reporter.h"
#include "cli/target_options.h"
#include "core/interrupt.h"
#include "core/text.h"
#include "triage/document.h"
#include "triage/replays.h"

#include <inttypes.h>

// Unless --schedules asks for more.
#define ORACLE_SCHEDULES 2

#define MOST_JOBS 1024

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
        printf("; %zu file%s could not be read in full", COUNTED(unreadable));
    printf(".\n");
    if (!findings && !replay->launches && !replay->firings.faults && !replay->takes_bytes)
        printf("These events gave the target's kernels nothing to do.\n");
}

static bool adjust(void *context, struct environment *environment, struct error *error)
{
    const struct reporter *reporter = context;
    return environment_from_arguments(reporter->arguments, environment, error);
}

static bool tell(void *context, const struct experiment *experiment, bool of_raw_data)
{
    struct reporter *reporter = context;
    reporter->sums_up = of_raw_data;
    return reporter_tell(reporter, experiment);
}

static json_t *to_json(const struct replay *replay, const struct reporter *reporter,
                       const struct target *target, bool complete)
{
    const struct arguments *arguments = reporter->arguments;
    bool adjusted = option_given(arguments, "schedule") || option_given(arguments, "fill") ||
                    option_given(arguments, "fusing");
    json_t *document = json_pack("{ss si so}", "format", REPLAY_FORMAT, "version", REPLAY_VERSION,
                                 "time", json_now());
    json_object_update_new(document, target_to_json(target));
    json_object_update_new(
        document,
        json_pack("{sb sO sO sI sI sb sO sO so}", "adjusted", adjusted, "unreadable",
                  replay->unreadable, "reading", replay->notices, "events",
                  (json_int_t)replay->events, "kernel_launches", (json_int_t)replay->launches,
                  "complete", complete, "guilty", replay->guilty, "silent", replay->silent,
                  "oracle", replay->oracle ? oracle_to_json(replay->oracle) : json_null()));
    return firings_report(&replay->firings, reporter_add_json(reporter, target->checks, document));
}

static int replay_files(struct reporter *reporter, const struct target *target, size_t first,
                        unsigned jobs)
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
                            .jobs = jobs,
                            .collection = option_text(arguments, "collection"),
                            .folder = option_text(arguments, "output"),
                            .context = reporter,
                            .adjust = adjust,
                            .tell = tell};
    struct error error;
    struct coverage_request coverage;
    if (!coverage_request_open(&coverage, arguments, &error))
        return error_report(&error);
    bool done = replay_run(&replay, target, arguments->operands + first,
                           arguments->operand_count - first, &error);
    json_t *document = to_json(&replay, reporter, target, done);
    // Also after Ctrl-C, since it may hold the work of hours.
    struct error unwritten;
    bool kept = !replay.folder || !replay.events ||
                document_write(replay.folder, REPLAY_REPORT, json_incref(document), &unwritten);
    if (replay.events)
        coverage_request_serve(&coverage, reporter->text ? stdout : NULL, "");
    interrupt_deliver();
    if (reporter->text)
        replay_print_guilty(&replay, stdout);
    if (done && reporter->text && replay.events) {
        reporter_print_scope(reporter, target->checks);
        print_summary(&replay, json_array_size(reporter->findings));
    }
    int status = done ? (int)replay.status : error_report(&error);
    if (!kept)
        status = error_report(&unwritten);
    oracle_free(&oracle);
    replay_free(&replay);
    status = coverage_request_report(&coverage, document, status);
    coverage_request_close(&coverage);
    return report_json(arguments, document, &error) ? status : error_report(&error);
}

static int run(const struct arguments *arguments)
{
    struct reporter reporter;
    struct target target = {0};
    struct error error;
    size_t first = arguments->program ? 0 : 1;
    uint64_t jobs = 1;
    interrupt_catch();
    bool good =
        reporter_open(&reporter, arguments, report_wants_text(arguments) ? stdout : NULL, "",
                      &error) &&
        environment_from_arguments(arguments, &(struct environment){0}, &error) &&
        option_number(arguments, "jobs", 1, MOST_JOBS, &jobs, &error) &&
        (jobs == 1 || !option_given(arguments, "oracle") ||
         fail(&error, "--oracle takes only one job")) &&
        target_from_arguments(arguments, &target, &error) &&
        (arguments->operand_count > first || fail(&error, "replay: name a file to replay")) &&
        placement_check(&target.placement, &error);
    reporter.placement = target.placement;
    int status =
        good ? replay_files(&reporter, &target, first, (unsigned)jobs) : error_report(&error);
    target_free(&target);
    reporter_close(&reporter);
    return status;
}

static const struct command_option options[] = {
    {.name = "output",
     .value = "DIR",
     .help = "keep a report for triage, and a case of each guilty event",
     .letter = 'o'},
    {.name = "jobs", .value = "N", .help = "files to run at once (default 1)"},
    TARGET_OPTIONS,
    SANITIZER_OPTION,
    POLICY_OPTIONS,
    SCHEDULES_OPTION,
    {.name = "oracle", .help = "compare across schedules, fills, fusing and the serial build"},
    {.name = "explain", .help = "say how often each finding repeats, and what it depends on"},
    ENVIRONMENT_OPTIONS,
    COVERAGE_OPTION,
    COLLECTION_OPTION,
    JSON_OPTION,
    {0},
};

const struct command replay_command = {
    .name = "replay",
    .operands = "TARGET FILE...",
    .summary = "Run cases, FRD or ROOT files, or other inputs, through a target",
    .details = TARGET_HELP
    "A FILE may be a folder of them. It runs in its own environment, except for\n"
    "what --schedule, --fill and --fusing name. The events of an FRD or ROOT file run\n"
    "in order with no reset, and each that fails is named with those that it needs.",
    .example = "quench replay hcal --defects all corpus",
    .options = options,
    .max_operands = ANY_NUMBER,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
