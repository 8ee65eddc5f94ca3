#include "campaign/batch/submit.h"

#include "campaign/batch/dealing.h"
#include "campaign/batch/parcel.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANSWER_LIMIT 4096

// For the supervisor and its own runs of the target.
#define SPARE_MEBIBYTES 1024

// In a dry run, this stands for the number of the tasks' job.
#define JOB_MARK "JOB"

static bool check_program(const char *name, struct error *error)
{
    char *path = process_find_program(name);
    bool found =
        path ||
        fail_unsupported(error, "%s is not in PATH; --dry-run writes the files without it", name);
    free(path);
    return found;
}

static bool check_order(const struct order *order, bool dry_run, struct error *error)
{
    const struct submission *submission = &order->submission;
    if (submission->seconds == 0 && !submission->executions)
        return fail(error, "submit: say with --time or --runs when each task is to end");
    if (order->sent.count && !submission->transfer)
        return fail(error, "--send goes with --transfer");
    if (submission_count_tasks(submission->campaign).by_state[TASK_RUNNING])
        return fail(error, "%s: tasks of this campaign are running already", submission->campaign);
    return order->system->check(order, error) &&
           (dry_run || check_program(order->system->program, error));
}

// That also compiles the kernels, so tasks that share our cache need not. The GPUs of the
// nodes may be the only ones, so here it is always the virtual one.
static bool try_target(const struct target *target, bool *of_cases, struct error *error)
{
    struct runner runner;
    struct target here = *target;
    here.placement = (struct placement){0};
    bool done = runner_open(&runner, &here, error);
    *of_cases = runner.detectors;
    runner_close(&runner);
    return done;
}

static bool write_submission(struct order *order, bool of_cases, struct error *error)
{
    char *logs = path_join(order->submission.folder, SUBMISSION_LOGS);
    bool done = file_make_folder(logs, error) && seeds_deal(order, of_cases, error) &&
                submission_write(&order->submission, error) &&
                (!order->submission.transfer || parcel_pack(order, of_cases, error)) &&
                order->system->write_files(order, error);
    if (!done)
        file_remove(order->submission.folder, &(struct error){0});
    free(logs);
    return done;
}

bool submit_prepare(struct order *order, bool dry_run, struct error *error)
{
    const struct campaign_settings *settings = order->settings;
    struct submission *submission = &order->submission;
    char *here = path_absolute(""); // The campaign's parent may not be there yet.
    submission->campaign =
        *settings->folder == '/' ? text_copy(settings->folder) : path_join(here, settings->folder);
    free(here);
    submission->system = text_copy(order->system->name);
    submission->seed = settings->seed;
    submission->seconds = settings->seconds == NO_TIME_LIMIT ? 0 : settings->seconds;
    submission->executions = settings->executions > INT64_MAX ? 0 : settings->executions;
    unsigned workers = MAX(settings->jobs, settings->engines == USE_BOTH ? 2 : 1);
    order->cores = settings->jobs ? settings->jobs : workers;
    order->mebibytes = workers * (settings->memory_limit >> 20) + SPARE_MEBIBYTES;
    bool of_cases;
    return check_order(order, dry_run, error) && campaign_check(settings, error) &&
           try_target(settings->target, &of_cases, error) &&
           store_make(settings->folder, settings->target, error) &&
           submission_begin(submission, error) && write_submission(order, of_cases, error);
}

static const char *make_command(const struct order *order, enum batch_job job, const char *tasks,
                                struct path_list *words)
{
    path_list_add(words, "%s", order->system->program);
    return order->system->command(order, job, tasks, words);
}

// A site may print a greeting first.
static char *number_in(const char *answer)
{
    for (const char *line = answer; *line; line += strspn(line, "\n")) {
        size_t length = strspn(line, "0123456789");
        if (length && strchr(".;\n", line[length]))
            return text_format("%.*s", (int)length, line);
        line += strcspn(line, "\n");
    }
    return NULL;
}

// The program's own complaints go to standard error.
static bool submit_job(const struct order *order, enum batch_job job, char **number,
                       struct error *error)
{
    const char *program = order->system->program;
    char *path = path_join(order->submission.folder, ".answer");
    struct path_list words = {0};
    struct process process;
    struct process_settings settings = {
        .input = "/dev/null",
        .output = path,
        .folder = make_command(order, job, order->submission.job, &words)};
    settings.arguments = path_list_words(&words);
    bool done =
        process_run(&settings, NO_TIME_LIMIT, &process, error) &&
        (!process.status || fail(error, "%s ended with status %d", program, process.status));
    char *answer = file_read_tail(path, ANSWER_LIMIT);
    done = done && ((*number = number_in(answer)) ||
                    fail(error, "%s gave no job's number, but \"%s\"", program, answer));
    unlink(path);
    free(answer);
    path_list_free(&words);
    free(path);
    return done;
}

bool submit_jobs(struct order *order, struct error *error)
{
    struct submission *submission = &order->submission;
    if (!submit_job(order, JOB_TASKS, &submission->job, error))
        return fail_within(error, "the tasks in %s were not submitted", submission->folder);
    return (submission_write(submission, error) &&
            submit_job(order, JOB_MERGE, &order->merge_job, error)) ||
           fail_within(
               error,
               "the tasks are job %s, but their merge was not submitted; run %s/" MERGE_SCRIPT
               " when they have ended",
               submission->job, submission->folder);
}

static void show_command(const struct order *order, enum batch_job job, FILE *stream)
{
    struct path_list words = {0};
    struct buffer line = {0};
    const char *folder = make_command(order, job, JOB_MARK, &words);
    if (folder) {
        buffer_print(&line, "cd");
        buffer_add_word(&line, folder);
        buffer_print(&line, " &&");
    }
    for (size_t i = 0; i < words.count; i++)
        buffer_add_word(&line, words.paths[i]);
    text_print(stream, "%s\n", buffer_text(&line));
    buffer_free(&line);
    path_list_free(&words);
}

bool submit_show(const struct order *order, FILE *stream, struct error *error)
{
    struct buffer text = {0};
    bool done = true;
    for (size_t i = 0; done && i < order->files.count; i++)
        if ((done = file_read(order->files.paths[i], SIZE_MAX, &text, error)))
            text_print(stream, "==> %s <==\n%s\n", order->files.paths[i], buffer_text(&text));
    buffer_free(&text);
    fputs("Nothing was submitted. These commands would do it:\n", stream);
    show_command(order, JOB_TASKS, stream);
    show_command(order, JOB_MERGE, stream);
    return done;
}
