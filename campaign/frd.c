#include "campaign/engine.h"
#include "campaign/frd/contract.h"
#include "core/process.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// The engine runs the job itself, and must not have the virtual GPU preloaded.
static bool prepare(struct engine_launch *launch, struct error *error)
{
    char *path = installed_path(FRD_ENGINE_PROGRAM, error);
    if (!path)
        return false;
    json_t *target = target_to_json(launch->target);
    json_object_set_new(target, "input_seconds", json_real(launch->target->input_seconds));
    char *text = json_dumps(target, JSON_COMPACT);
    const char *const words[] = {path, text, launch->channel, launch->scratch, NULL};
    for (const char *const *word = words; *word; word++)
        path_list_add(&launch->arguments, "%s", *word);
    path_list_free(&launch->environment);
    json_decref(target);
    free(text);
    free(path);
    return true;
}

// It takes them in order, so the first that is left has their number.
static uint64_t count_taken(const char *scratch)
{
    struct path_list left = {0};
    uint64_t count = UINT64_MAX;
    file_list_within(scratch, FRD_ENGINE_INBOX, &left, &(struct error){0});
    if (left.count && text_starts_with(path_name(left.paths[0]), ENGINE_OFFER))
        text_to_number(path_name(left.paths[0]) + strlen(ENGINE_OFFER), &count);
    path_list_free(&left);
    return count;
}

const struct engine frd_engine = {
    .name = JOB_ENGINE,
    .queue = FRD_ENGINE_QUEUE,
    .crash_folders = (const char *const[]){NULL},
    .forgets_queue = true,
    .inbox = FRD_ENGINE_INBOX,
    .count_taken = count_taken,
    .prepare = prepare,
};
