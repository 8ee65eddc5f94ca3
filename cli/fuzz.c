#include "campaign/campaign.h"
#include "campaign/status.h"
#include "cli/target_options.h"
#include "core/interrupt.h"
#include "core/process.h"

#define MAX_JOBS 1024

static bool read_settings(const struct arguments *arguments, struct campaign_settings *settings,
                          struct error *error)
{
    unsigned engines = arguments->program ? USE_AFL : USE_BOTH;
    uint64_t jobs = 0;
    settings->folder = option_text(arguments, "output");
    settings->member = option_text(arguments, "member");
    settings->corpus = option_text(arguments, "corpus");
    settings->oracle = option_given(arguments, "oracle");
    settings->seed = 1;
    settings->seconds = NO_TIME_LIMIT;
    settings->executions = UINT64_MAX;
    if (arguments->program && arguments->operand_count)
        return fail(error, "fuzz: name a target or a program, not both");
    bool good =
        option_choice(arguments, "engine", engine_choice_names, ENGINE_CHOICES, &engines, error) &&
        option_number(arguments, "jobs", 1, MAX_JOBS, &jobs, error) &&
        option_number(arguments, "seed", 0, UINT64_MAX, &settings->seed, error) &&
        option_number(arguments, "runs", 1, UINT64_MAX, &settings->executions, error) &&
        option_duration(arguments, "time", &settings->seconds, error);
    settings->engines = engines;
    settings->jobs = (unsigned)jobs;
    return good;
}

// Unless it is told otherwise, a campaign goes on with the checks that it began with.
static bool keep_checks(const struct arguments *arguments, const char *folder,
                        struct target *target, struct error *error)
{
    if (option_given(arguments, "check") || !store_recognise(folder))
        return true;
    struct store store;
    bool done = store_open(&store, folder, error);
    target->checks = store.target.checks;
    store_close(&store);
    return done;
}

static int report(const struct arguments *arguments, const char *folder, struct policy *policy,
                  bool complete)
{
    struct status status;
    struct error error;
    bool good = status_read(&status, folder, option_text(arguments, "member"), policy, &error),
         fails = status.fails;
    if (good && complete && !fails && !status.progress.kernel_launches)
        good = target_fail_unchecked(&status.store.target, &error);
    // A campaign that failed has no clean result to show.
    if (good && (complete || status.buckets.count)) {
        if (report_wants_text(arguments)) {
            status_print(&status, stdout);
            policy_print(policy, "", stdout);
        }
        json_t *document = json_pack("{soso}", "status", status_to_json(&status), "buckets",
                                     bucket_list_to_json(&status.buckets));
        policy_add_json(policy, document);
        good = report_json(arguments, document, &error);
    }
    status_free(&status);
    return !good ? error_report(&error) : fails ? EXIT_FINDINGS : EXIT_CLEAN;
}

static int run(const struct arguments *arguments)
{
    struct target target = {0};
    struct policy policy = {0};
    struct campaign_settings settings = {.target = &target, .policy = &policy};
    struct error error;
    bool started = false;
    interrupt_catch();
    bool done = read_settings(arguments, &settings, &error) &&
                policy_from_arguments(arguments, &policy, &error) &&
                target_from_arguments(arguments, &target, &error) &&
                keep_checks(arguments, settings.folder, &target, &error) &&
                campaign_run(&settings, &started, &error);
    target_free(&target);
    int status = started ? report(arguments, settings.folder, &policy, done) : EXIT_CLEAN;
    policy_free(&policy);
    fflush(stdout);
    return done ? status : error_report(&error);
}

static const struct command_option options[] = {
    {.name = "output",
     .value = "CAMPAIGN",
     .help = "the campaign's folder",
     .letter = 'o',
     .required = true},
    {.name = "corpus", .value = "DIR", .help = "inputs to start from (default: simulated)"},
    {.name = "engine", .value = "NAME", .help = "libfuzzer, afl or both (default; a program: afl)"},
    {.name = "time", .value = "TIME", .help = "end after 90s, 5m, 8h (default: at Ctrl-C)"},
    {.name = "runs", .value = "N", .help = "end after at least this many executions"},
    {.name = "jobs", .value = "N", .help = "cores to use (default: one for each engine)"},
    {.name = "seed", .value = "S", .help = "for simulated seeds and libFuzzer (default 1)"},
    {.name = "member", .value = "NAME", .help = "run beside others in one campaign, by this name"},
    {.name = "oracle", .help = "compare cases across environments and with the serial build"},
    TARGET_OPTIONS,
    POLICY_OPTIONS,
    JSON_OPTION,
    {0},
};

const struct command fuzz_command = {
    .name = "fuzz",
    .operands = "TARGET",
    .summary = "Run or resume a campaign",
    .details = TARGET_HELP "The same command resumes the campaign.",
    .example = "quench fuzz pipeline -o night --time 8h --jobs 4",
    .options = options,
    .max_operands = 1,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
