// The JSON files of a campaign's folder.
#pragma once

#include "core/json.h"

// A file that is not there, or goes meanwhile, gives true and NULL. So does a member's that is
// damaged.
bool document_read(const char *folder, const char *name, json_t **json, struct error *error);
bool document_read_path(const char *path, json_t **json, struct error *error);

// Takes the reference.
bool document_write(const char *folder, const char *name, json_t *json, struct error *error);
