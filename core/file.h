// Whole files and folders. Every error names the path.
#pragma once

#include "core/buffer.h"

// Replaces the content of `content`. A file of more than `limit` bytes is refused.
bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error);

// Atomic: a reader sees the old file or the whole new one. The draft's name starts with a dot.
bool file_write(const char *path, const void *bytes, size_t size, struct error *error);

// One write at the end of the file, so that records from several processes never interleave.
bool file_append(const char *path, const void *bytes, size_t size, struct error *error);

bool file_exists(const char *path);
bool file_is_folder(const char *path);

// Makes the folder and its missing parents.
bool file_make_folder(const char *path, struct error *error);

// Removes a file, or a folder with all in it. Links are not followed. Absence is no error.
bool file_remove(const char *path, struct error *error);

struct path_list {
    char **paths;
    size_t count;
};

// Appends "folder/name" for each entry whose name starts with no dot, sorted by name.
bool file_list(const char *folder, struct path_list *list, struct error *error);
void path_list_free(struct path_list *list);

// What follows the last slash.
const char *path_name(const char *path);
