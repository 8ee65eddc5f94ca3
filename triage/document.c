#include "triage/document.h"

#include "core/file.h"

#include <stdlib.h>

bool document_read(const char *folder, const char *name, json_t **json, struct error *error)
{
    char *path = path_join(folder, name);
    *json = NULL;
    bool done = !file_exists(path) || (*json = json_read(path, error)) || !file_exists(path);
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
