#include "cli/fuzz.h"

#include "campaign/status.h"
#include "campaign/summary.h"
#include "core/interrupt.h"
#include "core/process.h"
#include "core/stock.h"

#include <stdlib.h>

#define MAX_JOBS 1024

static bool read_hook(const struct arguments *arguments, struct path_list *words,
                      struct error *error)
{
    if (!option_given(arguments, "hook"))
        return true;
    if (!option_words(arguments, "hook", words, error))
        return false;
    const char *name = words->count ? words->paths[0] : "";
    char *program = process_find_program(name);
    bool found = program || fail(error, "--hook: there is no program \"%s\" to run", name);
    free(program);
    return found;
}

// A bundle does not carry AFL++, but uses the machine's if there is one.
static enum engine_choice engines_at_hand(void)
{
    char *afl = process_find_program("afl-fuzz");
    enum engine_choice engines = afl || !installation_is_bundle() ? USE_BOTH : USE_LIBFUZZER;
    free(afl);
    return engines;
}

static bool read_settings(const struct arguments *arguments, struct campaign_settings *settings,
                          struct error *error)
{
    unsigned usual = option_given(arguments, "frd") ? USE_FRD : USE_AFL;
    unsigned engines = arguments->program ? usual : engines_at_hand();
    uint64_t jobs = 0;
    settings->folder = option_text(arguments, "output");
    settings->corpus = option_text(arguments, "corpus");
    settings->oracle = option_given(arguments, "oracle");
    settings->thorough = option_given(arguments, "thorough");
    settings->seed = 1;
    settings->seconds = NO_TIME_LIMIT;
    settings->executions = UINT64_MAX;
    settings->stall_seconds = DEFAULT_STALL_SECONDS;
    settings->memory_limit = DEFAULT_MEMORY_LIMIT;
    settings->disk_limit = DEFAULT_DISK_LIMIT;
    if (arguments->program && arguments->operand_count)
        return fail(error, "%s: name a target or a program, not both", arguments->command->name);
    bool good =
        option_choice(arguments, "engine", engine_choice_names, ENGINE_CHOICES, &engines, error) &&
        option_number(arguments, "jobs", 1, MAX_JOBS, &jobs, error) &&
        option_number(arguments, "seed", 0, UINT64_MAX, &settings->seed, error) &&
        option_number(arguments, "runs", 1, UINT64_MAX, &settings->executions, error) &&
        option_size(arguments, "max-memory", &settings->memory_limit, error) &&
        option_size(arguments, "max-disk", &settings->disk_limit, error) &&
        option_duration(arguments, "stall", &settings->stall_seconds, error) &&
        (!settings->member || store_check_member_name(settings->member, error)) &&
        option_duration(arguments, "time", &settings->seconds, error);
    settings->engines = engines;
    settings->jobs = (unsigned)jobs;
    return good;
}

// For a line of a file of settings. Paths are left for later, as the command line may name others.
bool fuzz_check_values(const struct arguments *arguments, struct error *error)
{
    struct path_list words = {0};
    struct policy policy = {0};
    char *inject = NULL;
    bool good =
        read_settings(arguments, &(struct campaign_settings){0}, error) &&
        option_words(arguments, "hook", &words, error) &&
        checks_from_arguments(arguments, &(check_set){0}, error) &&
        option_duration(arguments, "timeout", &(double){0}, error) &&
        inject_from_arguments(arguments, &(struct environment){0}, &inject, error) &&
        (option_given(arguments, "suppress") || policy_from_arguments(arguments, &policy, error));
    free(inject);
    policy_free(&policy);
    path_list_free(&words);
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
    if (good && complete && !fails && status.refusal)
        good = fail_unsupported(&error,
                                "not all was checked: an earlier run of this build ended at "
                                "something %s",
                                status.refusal);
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

// One member cannot know when the others are done, and would have to read all their folders.
static int finish(const struct arguments *arguments, const struct campaign_settings *settings,
                  struct policy *policy, bool complete)
{
    struct error error;
    bool written = !settings->member && summary_write(settings->folder, policy, &error);
    int status = report(arguments, settings->folder, policy, complete);
    fflush(stdout);
    if (written) {
        char *page = path_join(settings->folder, SUMMARY_PAGE),
             *json = path_join(settings->folder, SUMMARY_JSON);
        text_print(stderr, "quench: the report is %s, and as JSON %s\n", page, json);
        free(json);
        free(page);
    } else if (!settings->member && complete) {
        fail_within(&error, "the campaign is intact, but has no new report");
        return error_report(&error);
    }
    return status;
}

bool fuzz_request_read(struct fuzz_request *request, const struct arguments *arguments,
                       const char *member, struct error *error)
{
    struct campaign_settings *settings = &request->settings;
    *request = (struct fuzz_request){
        .settings = {.member = member, .target = &request->target, .policy = &request->policy}};
    bool done = read_settings(arguments, settings, error) &&
                read_hook(arguments, &request->hook, error) &&
                (settings->folder ||
                 fail(error, "%s: --output CAMPAIGN is required", arguments->command->name));
    settings->hook = request->hook.count ? path_list_words(&request->hook) : NULL;
    return done && policy_from_arguments(arguments, &request->policy, error) &&
           target_from_arguments(arguments, &request->target, error) &&
           keep_checks(arguments, settings->folder, &request->target, error);
}

void fuzz_request_free(struct fuzz_request *request)
{
    target_free(&request->target);
    policy_free(&request->policy);
    path_list_free(&request->hook);
}

static int fuzz(const struct arguments *arguments)
{
    struct fuzz_request request;
    struct error error;
    bool started = false;
    interrupt_catch();
    bool done = fuzz_request_read(&request, arguments, option_text(arguments, "member"), &error) &&
                placement_check(&request.target.placement, &error) &&
                campaign_run(&request.settings, &started, &error);
    int status = started ? finish(arguments, &request.settings, &request.policy, done) : EXIT_CLEAN;
    fuzz_request_free(&request);
    return done ? status : error_report(&error);
}

static int run(const struct arguments *given)
{
    struct settings_file file;
    struct error error;
    int status = settings_file_read(&file, given, fuzz_check_values, &error) ? fuzz(&file.arguments)
                                                                             : error_report(&error);
    settings_file_free(&file);
    return status;
}

static const struct command_option options[] = {
    FUZZ_OPTIONS,
    {.name = "member", .value = "NAME", .help = "run beside others in one campaign, by this name"},
    JSON_OPTION,
    {0},
};

const struct command fuzz_command = {
    .name = "fuzz",
    .operands = "-o CAMPAIGN TARGET",
    .summary = "Run or resume a campaign",
    .details = TARGET_HELP "The same command resumes the campaign.",
    .example = "quench fuzz pipeline -o night --time 8h --jobs 4",
    .options = options,
    .max_operands = 1,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
