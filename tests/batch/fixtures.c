#include "tests/batch/fixtures.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// For a file that is replaced by a longer one just then.
#define TEXT_SLACK 4096

const char *text_of(const char *path)
{
    static struct path_list kept;
    char *text = file_read_tail(path, file_size(path) + TEXT_SLACK);
    return *APPEND(kept.paths, kept.count) = text;
}

const json_t *json_of(const char *path)
{
    return file_exists(path) ? printed_json((struct outcome){0, text_of(path), ""}, 0) : NULL;
}

const json_t *status_of(const char *campaign)
{
    return printed_json(QUENCH("status", campaign, "--json=-"), 0);
}

uint64_t tasks_in_state(const char *campaign, const char *state)
{
    return json_get_count(json_object_get(status_of(campaign), "tasks"), state);
}

uint64_t executions_of(const char *home)
{
    return json_get_count(json_of(kept_format("%s/workers/libfuzzer-0/worker.json", home)),
                          "executions");
}

bool has_launched(const char *home)
{
    return json_get_count(json_of(kept_format("%s/workers/libfuzzer-0/worker.json", home)),
                          "kernel_launches");
}

void change_number(const char *home, const char *name, const char *key, json_t *value)
{
    const char *path = kept_format("%s/%s", home, name);
    json_t *json = json_deep_copy(json_of(path));
    json_object_set_new(json, key, value);
    struct error error;
    assert_done(json_write(json, path, &error), &error);
    json_decref(json);
}

void skip_to_the_end_of_the_night(const char *home)
{
    change_number(home, "workers/libfuzzer-0/worker.json", "seconds", json_real(8 * 3600 - 2));
}

static int compare_texts(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

const char *inputs_in(const char *folder)
{
    struct path_list files = {0}, texts = {0};
    file_list(folder, &files, &(struct error){0});
    for (size_t i = 0; i < files.count; i++)
        if (text_ends_with(files.paths[i], ".input"))
            path_list_add(&texts, "%s", text_of(files.paths[i]));
    if (texts.count)
        qsort(texts.paths, texts.count, sizeof *texts.paths, compare_texts);
    const char *all = "";
    for (size_t i = 0; i < texts.count; i++)
        all = kept_format("%s%s ", all, texts.paths[i]);
    path_list_free(&texts);
    path_list_free(&files);
    return all;
}

struct process start_task(const char *script, const char *index, const char *folder,
                          const char *log)
{
    struct process_settings settings = {
        .arguments = LIST(script, index),
        .environment = LIST(kept_format("SLURM_ARRAY_TASK_ID=%s", index),
                            kept_format("_CONDOR_SCRATCH_DIR=%s", folder ? folder : "")),
        .input = "/dev/null",
        .output = log,
        .errors = log,
        .folder = folder,
        .own_group = true};
    struct process process;
    struct error error;
    assert_done(process_start(&settings, &process, &error), &error);
    return process;
}

void assert_ends_with(struct process *process, int status, const char *log)
{
    WAIT_UNTIL(process_wait(process, 0));
    assert_status(((struct outcome){process->status, "", text_of(log)}), status);
}
