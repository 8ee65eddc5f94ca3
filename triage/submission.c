#include "triage/submission.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/document.h"
#include "triage/pulse.h"
#include "triage/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SUBMISSION_VERSION 1

const char *const task_state_names[TASK_STATES] = {"waiting", "running", "finished", "failed"};

static char *folder_of(const char *campaign, uint64_t number)
{
    return text_format("%s/" BATCH_FOLDER "/%" PRIu64, campaign, number);
}

// Rising; free them.
static uint64_t *list_numbers(const char *campaign, size_t *count)
{
    struct path_list folders = {0};
    uint64_t *numbers = NULL, number;
    *count = 0;
    file_list_within(campaign, BATCH_FOLDER, &folders, &(struct error){0});
    for (size_t i = 0; i < folders.count; i++)
        if (text_to_number(path_name(folders.paths[i]), &number))
            *APPEND(numbers, *count) = number;
    path_list_free(&folders);
    return numbers;
}

bool submission_begin(struct submission *submission, struct error *error)
{
    size_t count;
    uint64_t *numbers = list_numbers(submission->campaign, &count);
    submission->number = count ? numbers[count - 1] + 1 : 1;
    char *parent = path_join(submission->campaign, BATCH_FOLDER);
    char *folder = folder_of(submission->campaign, submission->number);
    if (file_make_folder(parent, error) &&
        (mkdir(folder, 0777) == 0 || fail_errno(error, "%s: cannot make the folder", folder)))
        submission->folder = text_copy(folder);
    free(folder);
    free(parent);
    free(numbers);
    return submission->folder;
}

bool submission_read(struct submission *submission, const char *campaign, uint64_t number,
                     struct error *error)
{
    char *folder = folder_of(campaign, number), *path = path_join(folder, SUBMISSION_FILE);
    json_t *json = json_read(path, error);
    *submission =
        (struct submission){.campaign = text_copy(campaign),
                            .folder = folder,
                            .number = number,
                            .system = text_copy(json_get_text(json, "system")),
                            .job = text_copy(json_get_text(json, "job")),
                            .transfer = json_is_true(json_object_get(json, "transfer")),
                            .tasks = json_get_count(json, "tasks"),
                            .seconds = json_number_value(json_object_get(json, "seconds")),
                            .executions = json_get_count(json, "executions")};
    const char *seed = json_get_text(json, "seed");
    bool done = json &&
                (json_get_count(json, "version") <= SUBMISSION_VERSION ||
                 fail_unsupported(error, "%s: made by a later version of Quench", path)) &&
                ((submission->tasks && submission->tasks <= MAX_TASKS && seed &&
                  text_to_number(seed, &submission->seed)) ||
                 fail(error, "%s: it has no proper number of tasks, or no seed", path));
    json_decref(json);
    free(path);
    return done;
}

// A seed may be too large for a JSON integer.
json_t *submission_to_json(const struct submission *submission)
{
    return json_pack("{si sI ss so sb sI so sf sI}", "version", SUBMISSION_VERSION, "number",
                     (json_int_t)submission->number, "system", submission->system, "job",
                     json_text(submission->job), "transfer", submission->transfer, "tasks",
                     (json_int_t)submission->tasks, "seed",
                     json_sprintf("%" PRIu64, submission->seed), "seconds", submission->seconds,
                     "executions", (json_int_t)submission->executions);
}

bool submission_write(const struct submission *submission, struct error *error)
{
    return document_write(submission->folder, SUBMISSION_FILE, submission_to_json(submission),
                          error);
}

void submission_free(struct submission *submission)
{
    free(submission->campaign);
    free(submission->folder);
    free(submission->system);
    free(submission->job);
    *submission = (struct submission){0};
}

char *submission_member(const struct submission *submission, uint64_t task)
{
    return submission->transfer
               ? text_format("round-%" PRIu64 ".%" PRIu64, submission->number, task)
               : text_format("task-%" PRIu64, task);
}

static enum task_state state_by_pulse(const struct submission *submission, uint64_t task)
{
    char *member = submission_member(submission, task);
    char *home = text_format("%s/" MEMBERS_FOLDER "/%s", submission->campaign, member);
    struct pulse pulse = pulse_read(home);
    free(home);
    free(member);
    return pulse.submission != submission->number || pulse_has_faded(&pulse) ? TASK_WAITING
                                                                             : pulse.state;
}

// Without a shared folder, only HTCondor's events tell who runs: "001 (CLUSTER.TASK.000) ...".
static bool *running_by_events(const struct submission *submission)
{
    enum { EXECUTES = 1 };
    static const unsigned long stops[] = {2, 4, 5, 7, 9, 12, 24};
    bool *running = memory_allocate(submission->tasks, sizeof *running);
    char *path = path_join(submission->folder, SUBMISSION_EVENTS), *line = NULL, *rest;
    FILE *events = fopen(path, "re");
    for (size_t room = 0; events && getline(&line, &room, events) > 0;) {
        unsigned long code = strtoul(line, &rest, 10);
        if (rest != line + 3 || !text_starts_with(rest, " (") || !(rest = strchr(rest, '.')))
            continue;
        unsigned long task = strtoul(rest + 1, NULL, 10);
        for (size_t i = 0; task < submission->tasks && i < COUNT_OF(stops); i++)
            running[task] = code == EXECUTES || (running[task] && code != stops[i]);
    }
    if (events)
        fclose(events);
    free(line);
    free(path);
    return running;
}

static struct task_counts count_tasks(const struct submission *submission)
{
    struct task_counts counts = {.all = submission->tasks};
    bool *running = submission->transfer ? running_by_events(submission) : NULL;
    for (uint64_t task = 0; task < submission->tasks; task++)
        counts
            .by_state[running && running[task] ? TASK_RUNNING : state_by_pulse(submission, task)]++;
    free(running);
    return counts;
}

// The files of a dry run may have been submitted by hand.
static bool was_submitted(const struct submission *submission)
{
    struct path_list logs = {0};
    file_list_within(submission->folder, SUBMISSION_LOGS, &logs, &(struct error){0});
    bool submitted = submission->job || logs.count;
    path_list_free(&logs);
    return submitted;
}

struct task_counts submission_count_tasks(const char *campaign)
{
    size_t count;
    uint64_t *numbers = list_numbers(campaign, &count);
    struct task_counts counts = {0};
    while (count && !counts.all) {
        struct submission submission;
        if (submission_read(&submission, campaign, numbers[--count], &(struct error){0}) &&
            was_submitted(&submission))
            counts = count_tasks(&submission);
        submission_free(&submission);
    }
    free(numbers);
    return counts;
}

json_t *task_counts_to_json(const struct task_counts *counts)
{
    json_t *json = counts->all ? json_object() : json_null();
    for (size_t state = 0; counts->all && state < TASK_STATES; state++)
        json_object_set_new(json, task_state_names[state],
                            json_integer((json_int_t)counts->by_state[state]));
    return json;
}

void task_counts_print(const struct task_counts *counts, FILE *stream)
{
    if (!counts->all)
        return;
    fprintf(stream, "tasks %" PRIu64, counts->all);
    for (size_t state = 0; state < TASK_STATES; state++)
        if (counts->by_state[state])
            fprintf(stream, ", %" PRIu64 " %s", counts->by_state[state], task_state_names[state]);
    fputc('\n', stream);
}
