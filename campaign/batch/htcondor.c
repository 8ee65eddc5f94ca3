// A cluster of jobs, and one on the access point that waits for their end. condor_submit runs in
// the submission's folder, so its files name no path of the user's: those stand in the scripts.
#include "campaign/batch/parcel.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TASKS_FILE "tasks.sub"
#define MERGE_FILE "merge.sub"

// Of the disk: for Quench, its kernels and the engines' working files.
#define SPARE_MEBIBYTES 1024

static bool sets(const char *line, const char *key)
{
    line += strspn(line, " \t");
    return strcspn(line, " \t=") == strlen(key) && strncasecmp(line, key, strlen(key)) == 0;
}

static bool check_site_line(const char *line, struct error *error)
{
    static const char *const ours[] = {"queue",
                                       "executable",
                                       "arguments",
                                       "initialdir",
                                       "log",
                                       "should_transfer_files",
                                       "when_to_transfer_output",
                                       "transfer_input_files",
                                       "transfer_output_files"};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (sets(line, ours[i]))
            return fail(error, "--site: %s is set by submit itself", ours[i]);
    return (strchr(line, '=') && !strpbrk(line, "\r\n") && !text_ends_with(line, "\\")) ||
           fail(error, "--site: \"%s\" is not one line of the form NAME = VALUE", line);
}

// The path ends up in the job's attributes, where $$ is expanded once it has a machine.
static bool check(const struct order *order, struct error *error)
{
    const char *path = order->submission.campaign;
    if (strpbrk(path, "\r\n") || strstr(path, "$$"))
        return fail(error, "%s: HTCondor cannot work in a path with a line break or $$", path);
    for (size_t i = 0; i < order->site.count; i++)
        if (!check_site_line(order->site.paths[i], error))
            return false;
    return true;
}

static bool write_scripts(struct order *order, struct error *error)
{
    struct buffer task = {0}, merge = {0};
    buffer_print(&task, "#!/bin/sh\nexport TMPDIR=\"${_CONDOR_SCRATCH_DIR:-${TMPDIR:-/tmp}}\"\n");
    buffer_print(&merge,
                 "#!/bin/sh\n[ \"$1\" != wait ] || condor_wait " SUBMISSION_EVENTS " || exit\n");
    bool done = order_print_task(order, "\"$1\"", &task, error) &&
                order_add_file(order, TASK_SCRIPT, &task, error) &&
                order_print_merge(order, &merge, error) &&
                order_add_file(order, MERGE_SCRIPT, &merge, error);
    buffer_free(&task);
    buffer_free(&merge);
    return done;
}

// It works in the campaign's folder, so each job's member lands among the others.
static bool write_tasks(struct order *order, struct error *error)
{
    struct buffer text = {0};
    buffer_print(&text,
                 "submission = " BATCH_FOLDER "/%" PRIu64 "\n"
                 "batch_name = quench\n"
                 "executable = " TASK_SCRIPT "\n"
                 "arguments = $(Process)\n"
                 "initialdir = ../..\n"
                 "log = $(submission)/" SUBMISSION_EVENTS "\n"
                 "output = $(submission)/" SUBMISSION_LOGS "/$(Process).out\n"
                 "error = $(submission)/" SUBMISSION_LOGS "/$(Process).log\n"
                 "request_cpus = %u\n"
                 "request_memory = %" PRIu64 "M\n"
                 "request_disk = %" PRIu64 "M\n"
                 "max_retries = 3\n"
                 "job_max_vacate_time = 120\n"
                 "want_graceful_removal = true\n",
                 order->submission.number, order->cores, order->mebibytes,
                 (order->settings->disk_limit >> 20) + SPARE_MEBIBYTES);
    if (order->submission.transfer)
        buffer_print(&text, "should_transfer_files = YES\n"
                            "when_to_transfer_output = ON_EXIT_OR_EVICT\n"
                            "transfer_input_files = $(submission)/" PARCEL_FILE
                            ", $(submission)/" SUBMISSION_SEEDS "/$(Process)\n"
                            "transfer_output_files = " MEMBERS_FOLDER "\n");
    else
        buffer_print(&text, "should_transfer_files = NO\ngetenv = true\n");
    for (size_t i = 0; i < order->site.count; i++)
        buffer_print(&text, "%s\n", order->site.paths[i]);
    buffer_print(&text, "queue %" PRIu64 "\n", order->submission.tasks);
    return order_add_file(order, TASKS_FILE, &text, error);
}

// Of the site's lines it gets those that say who pays. The others are about the nodes.
static bool write_merge(struct order *order, struct error *error)
{
    struct buffer text = {0};
    buffer_print(&text, "batch_name = quench-merge\n"
                        "universe = local\n"
                        "executable = " MERGE_SCRIPT "\n"
                        "arguments = wait\n"
                        "getenv = PATH, HOME, LD_LIBRARY_PATH, CONDOR_CONFIG\n"
                        "output = " SUBMISSION_LOGS "/merge.out\n"
                        "error = " SUBMISSION_LOGS "/merge.log\n");
    for (size_t i = 0; i < order->site.count; i++) {
        const char *line = order->site.paths[i];
        if (*line == '+' || sets(line, "accounting_group") || sets(line, "accounting_group_user"))
            buffer_print(&text, "%s\n", line);
    }
    buffer_print(&text, "queue\n");
    return order_add_file(order, MERGE_FILE, &text, error);
}

static bool write_files(struct order *order, struct error *error)
{
    return write_scripts(order, error) && write_tasks(order, error) && write_merge(order, error);
}

static const char *command(const struct order *order, enum batch_job job, const char *tasks,
                           struct path_list *words)
{
    (void)tasks;
    path_list_add(words, "-terse");
    path_list_add(words, job == JOB_MERGE ? MERGE_FILE : TASKS_FILE);
    return order->submission.folder;
}

const struct batch_system htcondor_system = {.name = "htcondor",
                                             .program = "condor_submit",
                                             .check = check,
                                             .write_files = write_files,
                                             .command = command};
