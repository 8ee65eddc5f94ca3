#include "triage/runs.h"

#include "core/text.h"
#include "triage/document.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RUNS_FOLDER "runs"

bool runs_read_latest(const char *home, json_t **record, uint64_t *number, struct error *error)
{
    struct path_list files = {0};
    const char *latest = NULL;
    bool done = file_list_within(home, RUNS_FOLDER, &files, error);
    *record = NULL;
    *number = 0;
    for (size_t i = 0; i < files.count; i++) {
        char *ending;
        uint64_t own = strtoull(path_name(files.paths[i]), &ending, 10);
        if (own > *number && strcmp(ending, ".json") == 0) {
            *number = own;
            latest = files.paths[i];
        }
    }
    done = done && (!latest || document_read_path(latest, record, error));
    if (json_get_count(*record, "version") > RUN_VERSION)
        done = fail_unsupported(error, "%s: made by a later version of Quench", latest);
    path_list_free(&files);
    return done;
}

bool runs_write(const char *home, uint64_t number, const json_t *record, struct error *error)
{
    char *folder = path_join(home, RUNS_FOLDER);
    char *path = text_format("%s/%" PRIu64 ".json", folder, number);
    bool done = file_make_folder(folder, error) && json_write(record, path, error);
    free(path);
    free(folder);
    return done;
}

bool runs_find_refusal(const struct store *store, char **refusal, struct error *error)
{
    struct path_list homes = {0};
    bool done = store_list_homes(store, &homes, error);
    *refusal = NULL;
    for (size_t i = 0; done && !*refusal && i < homes.count; i++) {
        json_t *record;
        done = runs_read_latest(homes.paths[i], &record, &(uint64_t){0}, error);
        *refusal = text_copy(json_get_text(record, "refusal"));
        json_decref(record);
    }
    path_list_free(&homes);
    return done;
}
