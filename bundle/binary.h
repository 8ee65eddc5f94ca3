// What the dynamic loader asks of a machine for one ELF file, and what the file offers to others.
#pragma once

#include "core/file.h"

struct version_need {
    char *library;
    char *version;
    char *symbol; // one that has this version; or NULL
};

struct binary {
    bool is_x86_64;
    bool is_program;
    struct path_list libraries; // by the names that the loader looks for
    struct version_need *needs;
    size_t need_count;
    struct path_list versions; // that it defines
};

// False if the file cannot be read or is not ELF. Free the binary whatever the result.
bool binary_read(const char *path, struct binary *binary, struct error *error);
void binary_free(struct binary *binary);

// Whether the file starts as an ELF file does.
bool binary_is_elf(const char *path);
