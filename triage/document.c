#include "triage/document.h"

#include "triage/store.h"

#include <stdlib.h>
#include <string.h>

// A member's host may have died before the file reached the disk, or it may be on its way home.
// That must cost neither the others their report, nor the member its next start.
static bool is_excused(const char *path)
{
    return !file_exists(path) || strstr(path, "/" MEMBERS_FOLDER "/");
}

bool document_read_path(const char *path, json_t **json, struct error *error)
{
    *json = NULL;
    return !file_exists(path) || (*json = json_read(path, error)) || is_excused(path);
}

bool document_read(const char *folder, const char *name, json_t **json, struct error *error)
{
    char *path = path_join(folder, name);
    bool done = document_read_path(path, json, error);
    free(path);
    return done;
}

bool document_write(const char *folder, const char *name, json_t *json, struct error *error)
{
    char *path = path_join(folder, name);
    bool done = json_write(json, path, error);
    json_decref(json);
    free(path);
    return done;
}
