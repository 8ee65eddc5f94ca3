#include "campaign/batch/order.h"

#include "campaign/batch/parcel.h"
#include "campaign/summary.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/coverage/stored.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void order_free(struct order *order)
{
    free(order->options);
    path_list_free(&order->site);
    path_list_free(&order->sent);
    submission_free(&order->submission);
    path_list_free(&order->files);
    free(order->merge_job);
    *order = (struct order){0};
}

// Whoever may read it may run it.
static bool make_executable(const char *path, struct error *error)
{
    struct stat status;
    return (stat(path, &status) == 0 &&
            chmod(path, status.st_mode | (status.st_mode & 0444) >> 2) == 0) ||
           fail_errno(error, "%s: cannot make it executable", path);
}

bool order_add_file(struct order *order, const char *name, struct buffer *text, struct error *error)
{
    char *path = path_join(order->submission.folder, name);
    bool done = file_write(path, text->bytes, text->size, error) &&
                (!text_ends_with(name, ".sh") || make_executable(path, error));
    path_list_add(&order->files, "%s", path);
    buffer_free(text);
    free(path);
    return done;
}

// A word that is joined to what stands before it.
static void add_joined(struct buffer *script, const char *word)
{
    struct buffer quoted = {0};
    buffer_add_word(&quoted, word);
    buffer_print(script, "%s", buffer_text(&quoted));
    buffer_free(&quoted);
}

// `role` is as in campaign/batch/parcel.h; NULL for a word that names no file.
static void add_value(struct buffer *script, const char *value, const char *role, bool in_parcel)
{
    char *path = !role ? NULL : in_parcel ? parcel_path(role, value) : path_absolute(value);
    add_joined(script, path ? path : value);
    free(path);
}

static void add_options(const struct order *order, enum batch_job job, struct buffer *script)
{
    for (size_t i = 0; i < order->option_count; i++) {
        const struct relayed_option *option = &order->options[i];
        if (job == JOB_MERGE && !option->for_merge)
            continue;
        buffer_print(script, " --%s%s", option->name, option->value ? "=" : "");
        if (option->value)
            add_value(script, option->value, option->is_path ? option->name : NULL,
                      job == JOB_TASKS && order->submission.transfer);
    }
}

// The checks may be the campaign's and not the command's, and a node with no shared folder cannot
// look them up.
static void add_target(const struct order *order, struct buffer *script)
{
    const struct target *target = order->settings->target;
    struct buffer checks = {0};
    checks_describe(target->checks, &checks);
    if (target->placement.venue == VENUE_VIRTUAL)
        buffer_print(script, " --check=%s", buffer_text(&checks));
    buffer_free(&checks);
    buffer_print(script, target->program.count ? " -- " : " ");
    add_value(script, target->name, strchr(target->name, '/') ? PARCEL_TARGET : NULL,
              order->submission.transfer);
    for (size_t i = 1; i < target->program.count; i++)
        buffer_add_word(script, target->program.paths[i]);
}

// A node that lacks our working folder says so and goes on: most targets never look at it.
static bool print_shared_opening(const struct order *order, struct buffer *script,
                                 struct error *error)
{
    char *program = installed_path("bin/quench", error), *folder = path_absolute("");
    const char *const lines[][2] = {
        {"cd ", folder}, {"quench=", program}, {"campaign=", order->submission.campaign}};
    for (size_t i = 0; program && i < COUNT_OF(lines); i++) {
        buffer_print(script, "%s", lines[i][0]);
        add_joined(script, lines[i][1]);
        buffer_print(script, "\n");
    }
    free(folder);
    free(program);
    return program;
}

bool order_print_task(const struct order *order, const char *index, struct buffer *script,
                      struct error *error)
{
    if (order->submission.transfer)
        parcel_print_opening(&order->submission, index, script);
    else if (!print_shared_opening(order, script, error))
        return false;
    buffer_print(script,
                 "exec \"$quench\" task \"$campaign\" --submission %" PRIu64
                 " --index %s -- \\\n   ",
                 order->submission.number, index);
    add_options(order, JOB_TASKS, script);
    add_target(order, script);
    buffer_print(script, "\n");
    return true;
}

bool order_print_merge(const struct order *order, struct buffer *script, struct error *error)
{
    if (!print_shared_opening(order, script, error))
        return false;
    buffer_print(script,
                 "\"$quench\" coverage \"$campaign\" -o \"$campaign/" COVERAGE_LCOV_FILE "\"\n"
                 "\"$quench\" triage \"$campaign\" --html \"$campaign/" SUMMARY_FOLDER
                 "\" --json \"$campaign/" SUMMARY_JSON "\"");
    add_options(order, JOB_MERGE, script);
    buffer_print(script, "\n# To have found faults is no failure.\n[ $? -le %d ]\n", EXIT_FINDINGS);
    return true;
}
