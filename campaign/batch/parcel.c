#include "campaign/batch/parcel.h"

#include "campaign/batch/exchange.h"
#include "campaign/frd/contract.h"
#include "core/process.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Within the job's working folder. All that we send lies here, and the user's own files beside it.
#define NODE_FOLDER "quench-node"

char *parcel_path(const char *role, const char *path)
{
    char *absolute = path_absolute(path);
    for (size_t end = strlen(absolute); end > 1 && absolute[end - 1] == '/'; end--)
        absolute[end - 1] = 0;
    const char *name = path_name(absolute);
    char *within =
        text_format(NODE_FOLDER "/sent/%s/%s", role, name[strspn(name, ".")] ? name : role);
    free(absolute);
    return within;
}

// The archive follows the links, so nothing is copied twice.
static bool stage(const char *tree, const char *within, const char *path, struct error *error)
{
    char *link = path_join(tree, within), *absolute = path_absolute(path);
    char *folder = text_format("%.*s", (int)(path_name(link) - link), link);
    bool done = (file_exists(path) || fail_errno(error, "%s: cannot send", path)) &&
                file_make_folder(folder, error) &&
                (symlink(absolute, link) == 0 || fail_errno(error, "%s: cannot send", path));
    free(folder);
    free(absolute);
    free(link);
    return done;
}

static bool stage_role(const char *tree, const char *role, const char *path, struct error *error)
{
    char *within = parcel_path(role, path);
    bool done = stage(tree, within, path, error);
    free(within);
    return done;
}

static bool stage_installed(const char *tree, const char *part, struct error *error)
{
    char *path = installed_path(part, error), *within = path_join(NODE_FOLDER, part);
    bool done = path && stage(tree, within, path, error);
    free(within);
    free(path);
    return done;
}

// A task's seeds arrive in a folder that has its number for a name.
static bool stage_users_file(const char *tree, const char *path, struct error *error)
{
    char *within = parcel_path("", path);
    const char *name = path_name(within);
    bool is_free = name[strspn(name, "0123456789")] && strcmp(name, MEMBERS_FOLDER) != 0 &&
                   strcmp(name, PARCEL_FILE) != 0 && strcmp(name, TASK_SCRIPT) != 0;
    bool done = (is_free || fail(error, "%s: the job needs that name for itself", path)) &&
                stage(tree, name, path, error);
    free(within);
    return done;
}

static bool stage_files(const struct order *order, const char *tree, struct error *error)
{
    const struct submission *submission = &order->submission;
    const char *target = order->settings->target->name;
    char *plan = path_join(submission->folder, SUBMISSION_FILE);
    char *within = text_format(
        NODE_FOLDER "/campaign/" BATCH_FOLDER "/%" PRIu64 "/" SUBMISSION_FILE, submission->number);
    bool done = stage(tree, within, plan, error) && stage_installed(tree, "bin/quench", error) &&
                stage_installed(tree, "lib/quench", error) &&
                stage_installed(tree, FRD_ENGINE_PROGRAM, error) &&
                (!strchr(target, '/') || stage_role(tree, PARCEL_TARGET, target, error));
    for (size_t i = 0; done && i < order->option_count; i++)
        done = !order->options[i].is_path ||
               stage_role(tree, order->options[i].name, order->options[i].value, error);
    for (size_t i = 0; done && i < order->sent.count; i++)
        done = stage_users_file(tree, order->sent.paths[i], error);
    free(within);
    free(plan);
    return done;
}

static bool keep_case(void *folder, const struct input *input, struct error *error)
{
    char *path = path_join(folder, store_case_name(input).text);
    bool done = file_write(path, input->bytes.bytes, input->bytes.size, error);
    free(path);
    return done;
}

// One case for each feature that any member has brought home.
static bool stage_cases(const char *campaign, const char *tree, bool of_cases, struct error *error)
{
    char *folder = path_join(tree, NODE_FOLDER "/cases");
    struct path_list members = {0};
    struct exchange exchange = {.campaign = campaign,
                                .member = "",
                                .build = ANY_BUILD,
                                .of_cases = of_cases,
                                .take = keep_case,
                                .context = folder};
    exchange_open(&exchange);
    bool done = file_make_folder(folder, error) && exchange_list_members(campaign, &members, error);
    for (size_t i = 0; done && i < members.count; i++)
        done = exchange_take_all(&exchange, members.paths[i], error);
    exchange_close(&exchange);
    path_list_free(&members);
    free(folder);
    return done;
}

static bool archive(const char *tree, const char *path, struct error *error)
{
    struct process process;
    struct process_settings settings = {
        .arguments = (const char *[]){"tar", "--create", "--dereference", "--file=-", ".", NULL},
        .output = path,
        .folder = tree};
    if (!process_run(&settings, NO_TIME_LIMIT, &process, error)) {
        error->status = EXIT_UNSUPPORTED;
        return false;
    }
    return !process.status || fail(error, "%s: tar ended with status %d", path, process.status);
}

bool parcel_pack(const struct order *order, bool of_cases, struct error *error)
{
    char *tree = file_make_temporary_folder(error);
    if (!tree)
        return false;
    char *path = path_join(order->submission.folder, PARCEL_FILE);
    bool done = stage_files(order, tree, error) &&
                stage_cases(order->submission.campaign, tree, of_cases, error) &&
                archive(tree, path, error);
    file_remove(tree, &(struct error){0});
    free(path);
    free(tree);
    return done;
}

void parcel_print_opening(const struct submission *submission, const char *index,
                          struct buffer *script)
{
    buffer_print(script,
                 "set -e\n"
                 "# Only this folder goes home, or comes back after an eviction.\n"
                 "mkdir -p " MEMBERS_FOLDER "\n"
                 "node=$PWD/" NODE_FOLDER "\n"
                 "tar --extract --no-overwrite-dir --no-same-owner --file " PARCEL_FILE "\n"
                 "ln -s ../../" MEMBERS_FOLDER " \"$node/campaign\"\n"
                 "seeds=$node/campaign/" BATCH_FOLDER "/%1$" PRIu64 "/" SUBMISSION_SEEDS "\n"
                 "mkdir -p \"$seeds\" %2$s\n"
                 "mv %2$s \"$seeds\"\n"
                 "cp -R \"$node/cases/.\" \"$seeds\"/%2$s\n"
                 "export PATH QUENCH_CACHE=\"${QUENCH_CACHE:-$node/cache}\"\n"
                 "quench=$node/bin/quench campaign=$node/campaign\n",
                 submission->number, index);
}
