// An array job, and one that waits for its end. Paths and the site's options go on sbatch's command
// line, where they need no quoting and win over the scripts' own lines.
#include "campaign/batch/order.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Beyond a task's own time: to compile, to run its seeds, and to finish its buckets.
#define SPARE_MINUTES 30

#define MERGE_MINUTES 30

static bool check(const struct order *order, struct error *error)
{
    static const char *const ours[] = {"--array", "-a", "--wrap", "--output", "-o"};
    if (order->submission.transfer)
        return fail(error, "--transfer is for htcondor: Slurm's tasks need a shared folder");
    if (strchr(order->submission.campaign, '\\'))
        return fail(error, "%s: Slurm cannot write logs to a path with a backslash",
                    order->submission.campaign);
    for (size_t i = 0; i < order->site.count; i++) {
        const char *word = order->site.paths[i];
        if (*word != '-')
            return fail(error, "--site: \"%s\" is no option of sbatch; write --site=--NAME=VALUE",
                        word);
        for (size_t item = 0; item < COUNT_OF(ours); item++)
            if (text_starts_with(word, ours[item]))
                return fail(error, "--site: %s is set by submit itself", ours[item]);
    }
    return true;
}

// Only for a user who has said how much: a cluster that does not count memory refuses any --mem,
// and sbatch refuses it beside --mem-per-cpu.
static bool asks_for_memory(const struct order *order)
{
    for (size_t i = 0; i < order->site.count; i++)
        if (text_starts_with(order->site.paths[i], "--mem-per"))
            return false;
    return order->settings->memory_limit != DEFAULT_MEMORY_LIMIT;
}

static bool write_tasks(struct order *order, struct error *error)
{
    struct buffer script = {0};
    buffer_print(&script,
                 "#!/bin/sh\n"
                 "#SBATCH --job-name=quench\n"
                 "#SBATCH --array=0-%" PRIu64 "\n"
                 "#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=%u\n"
                 "#SBATCH --requeue --open-mode=append\n",
                 order->submission.tasks - 1, order->cores);
    if (order->submission.seconds > 0)
        buffer_print(&script, "#SBATCH --time=%.0f\n",
                     ceil(order->submission.seconds / 60) + SPARE_MINUTES);
    if (asks_for_memory(order))
        buffer_print(&script, "#SBATCH --mem=%" PRIu64 "M\n", order->mebibytes);
    buffer_print(&script, "export TMPDIR=\"${SLURM_TMPDIR:-${TMPDIR:-/tmp}}\"\n");
    bool done = order_print_task(order, "\"$SLURM_ARRAY_TASK_ID\"", &script, error) &&
                order_add_file(order, TASK_SCRIPT, &script, error);
    buffer_free(&script);
    return done;
}

static bool write_merge(struct order *order, struct error *error)
{
    struct buffer script = {0};
    buffer_print(&script,
                 "#!/bin/sh\n"
                 "#SBATCH --job-name=quench-merge\n"
                 "#SBATCH --time=%d\n",
                 MERGE_MINUTES);
    bool done = order_print_merge(order, &script, error) &&
                order_add_file(order, MERGE_SCRIPT, &script, error);
    buffer_free(&script);
    return done;
}

static bool write_files(struct order *order, struct error *error)
{
    return write_tasks(order, error) && write_merge(order, error);
}

static const char *command(const struct order *order, enum batch_job job, const char *tasks,
                           struct path_list *words)
{
    const char *folder = order->submission.folder;
    path_list_add(words, "--parsable");
    path_list_add(words, "--ignore-pbs");
    for (size_t i = 0; i < order->site.count; i++)
        path_list_add(words, "%s", order->site.paths[i]);
    if (job == JOB_MERGE)
        path_list_add(words, "--dependency=afterany:%s", tasks);

    struct buffer pattern = {0};
    for (const char *next = folder; *next; next++)
        buffer_print(&pattern, *next == '%' ? "%%%c" : "%c", *next);
    path_list_add(words, "--output=%s/" SUBMISSION_LOGS "/%s.log", buffer_text(&pattern),
                  job == JOB_MERGE ? "merge" : "%a");
    path_list_add(words, "%s/%s", folder, job == JOB_MERGE ? MERGE_SCRIPT : TASK_SCRIPT);
    buffer_free(&pattern);
    return NULL;
}

const struct batch_system slurm_system = {.name = "slurm",
                                          .program = "sbatch",
                                          .check = check,
                                          .write_files = write_files,
                                          .command = command};
