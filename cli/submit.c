#include "campaign/batch/submit.h"
#include "cli/fuzz.h"
#include "core/json.h"
#include "core/memory.h"

#include <inttypes.h>
#include <string.h>

static const struct batch_system *const systems[] = {&slurm_system, &htcondor_system, NULL};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

static bool choose_system(const char *name, struct order *order, struct error *error)
{
    for (size_t i = 0; systems[i]; i++)
        if (strcmp(name, systems[i]->name) == 0)
            order->system = systems[i];
    return order->system || fail(error, "submit: \"%s\" is not one of slurm, htcondor", name);
}

// The target has worked out a file of faults, and the ending of a second build's path.
static const char *value_for_tasks(const struct arguments *arguments, const struct target *target,
                                   const char *name)
{
    return strcmp(name, "inject") == 0   ? target->inject
           : strcmp(name, "serial") == 0 ? target->serial
                                         : option_text(arguments, name);
}

static void relay_options(const struct arguments *arguments, struct order *order)
{
    static const struct command_option of_fuzz[] = {FUZZ_OPTIONS, {0}};
    static const char *const kept[] = {"output", "config", "corpus", "check",
                                       "time",   "runs",   "seed",   NULL};
    static const char *const of_triage[] = {"suppress", "fail-on", "notes", NULL};
    static const char *const paths[] = {"FILE", "DIR", "PATH", NULL};
    for (const struct command_option *option = of_fuzz; option->name; option++) {
        const char *value = value_for_tasks(arguments, order->settings->target, option->name);
        if (value && !is_among(option->name, kept))
            *APPEND(order->options, order->option_count) =
                (struct relayed_option){.name = option->name,
                                        .value = option->value ? value : NULL,
                                        .is_path = option->value && is_among(option->value, paths),
                                        .for_merge = is_among(option->name, of_triage)};
    }
}

static void add_values(const struct arguments *arguments, const char *name, struct path_list *list)
{
    const char *value;
    for (size_t i = 0; (value = option_text_at(arguments, name, i)); i++)
        path_list_add(list, "%s", value);
}

static bool read_order(const struct arguments *arguments, struct order *order, struct error *error)
{
    relay_options(arguments, order);
    add_values(arguments, "site", &order->site);
    add_values(arguments, "send", &order->sent);
    order->submission.transfer = option_given(arguments, "transfer");
    return option_number(arguments, "tasks", 1, MAX_TASKS, &order->submission.tasks, error) &&
           (order->submission.tasks || fail(error, "submit: --tasks N is required"));
}

static bool report(const struct arguments *arguments, const struct order *order,
                   struct error *error)
{
    const struct submission *submission = &order->submission;
    if (report_wants_text(arguments) && !submission->job && !submit_show(order, stdout, error))
        return false;
    if (report_wants_text(arguments) && submission->job)
        text_print(stdout,
                   "Submitted %" PRIu64 " task%s as job %s, and their merge as job %s.\n"
                   "Their logs will be in %s/" SUBMISSION_LOGS ", and the report in %s/report.\n",
                   COUNTED(submission->tasks), submission->job, order->merge_job,
                   submission->folder, submission->campaign);
    json_t *document = submission_to_json(submission);
    json_object_set_new(document, "folder", json_text(submission->folder));
    json_object_set_new(document, "merge_job", json_text(order->merge_job));
    return report_json(arguments, document, error);
}

static int run(const struct arguments *given)
{
    struct arguments as_for_fuzz = *given;
    as_for_fuzz.operands++;
    as_for_fuzz.operand_count--;

    struct settings_file file = {0};
    struct fuzz_request request = {0};
    struct order order = {.settings = &request.settings};
    struct error error;
    const struct arguments *arguments = &file.arguments;
    bool done = choose_system(given->operands[0], &order, &error) &&
                settings_file_read(&file, &as_for_fuzz, fuzz_check_values, &error) &&
                fuzz_request_read(&request, arguments, NULL, &error) &&
                read_order(arguments, &order, &error);
    bool dry_run = done && option_given(arguments, "dry-run");
    done = done && submit_prepare(&order, dry_run, &error) &&
           (dry_run || submit_jobs(&order, &error)) && report(arguments, &order, &error);
    order_free(&order);
    fuzz_request_free(&request);
    settings_file_free(&file);
    return done ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {
    {.name = "tasks", .value = "N", .help = "how many to run"},
    {.name = "site",
     .value = "OPTION",
     .help = "a word for sbatch, or a line of the submit file; repeatable",
     .repeatable = true},
    {.name = "transfer", .help = "htcondor: the nodes share no folder with this machine"},
    {.name = "send",
     .value = "PATH",
     .help = "with --transfer: each job gets this too; repeatable",
     .repeatable = true},
    {.name = "dry-run", .help = "write and show the files, and submit nothing"},
    FUZZ_OPTIONS,
    JSON_OPTION,
    {0},
};

const struct command submit_command = {
    .name = "submit",
    .operands = "slurm|htcondor --tasks N --time TIME -o CAMPAIGN TARGET",
    .summary = "Run a campaign as batch jobs",
    .details = TARGET_HELP "Times, jobs and limits are those of each task.",
    .example =
        "quench submit slurm pipeline -o night --tasks 200 --time 8h --site=--partition=long",
    .options = options,
    .min_operands = 1,
    .max_operands = 2,
    .takes_program = true,
    .print_more_help = checks_print_help,
    .run = run,
};
