// Whole files and folders. Every error names the path.
#pragma once

#include "core/buffer.h"

// Replaces the content of `content`. A file of more than `limit` bytes is refused.
bool file_read(const char *path, size_t limit, struct buffer *content, struct error *error);

// The last `limit` bytes or fewer, as a string to free() in which any NUL has become a space. It is
// empty if the file cannot be read.
char *file_read_tail(const char *path, size_t limit);

// 0 if there is no such file.
size_t file_size(const char *path);

// Atomic: a reader sees the old file or the whole new one. The draft's name starts with a dot.
bool file_write(const char *path, const void *bytes, size_t size, struct error *error);

// One write at the end of the file, so that records from several processes never interleave.
bool file_append(const char *path, const void *bytes, size_t size, struct error *error);

// The first `size` bytes, shared with other processes and writable; NULL on failure.
void *file_map(const char *path, size_t size, bool create, struct error *error);

bool file_exists(const char *path);
bool file_is_folder(const char *path);

// Makes the folder and its missing parents.
bool file_make_folder(const char *path, struct error *error);

// A new private folder under $TMPDIR, whose path is to free(); NULL on failure.
char *file_make_temporary_folder(struct error *error);

// Removes a file, or a folder with all in it. Links are not followed. Absence is no error.
bool file_remove(const char *path, struct error *error);

struct path_list {
    char **paths;
    size_t count;
};

// Appends "folder/name" for each entry whose name starts with no dot, sorted by name.
bool file_list(const char *folder, struct path_list *list, struct error *error);

// The same for "parent/name", which is taken as empty if it is not there.
bool file_list_within(const char *parent, const char *name, struct path_list *list,
                      struct error *error);

// Appends `path` itself or, for a folder, what is below it at any depth. Links are followed but
// loops are not. A folder that cannot be listed is appended as a file is, for its reader to refuse.
void file_list_tree(const char *path, struct path_list *list);

void path_list_add(struct path_list *list, const char *format, ...) PRINTF_LIKE(2);

// The strings with a NULL after them, as a program's arguments; good until the list changes.
const char *const *path_list_words(struct path_list *list);

void path_list_free(struct path_list *list);

// "folder/name", to free().
char *path_join(const char *folder, const char *name);

// The same file from any working folder, to free(). If it is a link itself, it keeps its name.
char *path_absolute(const char *path);

// Where this thread drafts the file `path`, to free().
char *path_of_draft(const char *path);

// What stands before the last slash, to free(); "." if there is none, and "/" for the root.
char *path_folder(const char *path);

// What follows the last slash.
const char *path_name(const char *path);
