#include "triage/defects.h"

#include "core/json.h"
#include "core/process.h"

#include <stdlib.h>

// The library is loaded by the replay program, which has the runtimes that it needs.
static json_t *ask_in(const char *folder, const struct target *target, struct error *error)
{
    struct path_list words = {0}, environment = {0};
    char *answer = path_join(folder, "defects.json"), *output = path_join(folder, "output");
    struct process process;
    bool done = target_command(target, "replay", folder, &words, error) &&
                target_environment(target, folder, &environment, error);
    path_list_add(&words, LIST_DEFECTS_OPTION);
    path_list_add(&words, "%s", answer);
    struct process_settings settings = {path_list_words(&words), path_list_words(&environment),
                                        .output = output, .errors = output};
    done = done && process_run(&settings, target->input_seconds, &process, error) &&
           (file_exists(answer) ||
            fail_unsupported(error, "%s ended with status %d before it had listed its defects",
                             target->name, process.status));
    json_t *json = done ? json_read(answer, error) : NULL;
    path_list_free(&words);
    path_list_free(&environment);
    free(answer);
    free(output);
    return json;
}

static json_t *find_or_add(json_t *defects, json_t *defect)
{
    for (size_t i = 0; i < json_array_size(defects); i++) {
        json_t *known = json_array_get(defects, i);
        if (json_equal(json_object_get(known, "name"), json_object_get(defect, "name")))
            return known;
    }
    json_object_set_new(defect, "targets", json_array());
    json_array_append(defects, defect);
    return defect;
}

static bool take_answer(const json_t *answer, const struct target *target, json_t *defects,
                        struct error *error)
{
    const char *failure = json_get_text(answer, "failure");
    if (failure) {
        fail(error, "%s", failure);
        error->status = (enum exit_status)json_get_count(answer, "status");
        return false;
    }
    const json_t *own = json_object_get(answer, "defects");
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t *defect = find_or_add(defects, json_array_get(own, i));
        json_array_append_new(json_object_get(defect, "targets"), json_text(target->name));
    }
    return true;
}

bool defects_ask(const struct target *target, json_t *defects, struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    if (!folder)
        return false;
    json_t *answer = ask_in(folder, target, error);
    bool done = answer && take_answer(answer, target, defects, error);
    struct error leftover;
    if (!file_remove(folder, &leftover))
        error_report(&leftover);
    json_decref(answer);
    free(folder);
    return done;
}
