// Whether files will load on a machine that has glibc 2.28 and nothing else.
#pragma once

#include "core/file.h"

// Of Enterprise Linux 8.
#define OLDEST_GLIBC "2.28"

// Whether such a machine has the library of this name.
bool audit_is_of_glibc(const char *name);

// The first of `paths` whose file has this name, or NULL.
const char *audit_find_library(const struct path_list *paths, const char *name);

// Appends the libraries that the bundle in `root` has for all its targets.
void audit_list_own_libraries(const char *root, struct path_list *paths);

// Appends a line for each thing that the file needs, and gets from neither that glibc nor one of
// `libraries`.
void audit_file(const char *path, const struct path_list *libraries, struct path_list *problems);

struct audit {
    size_t bytes;
    size_t binaries;
    size_t kernels; // among the binaries
    struct path_list problems;
};

// The same for every ELF file of a bundle.
struct audit audit_bundle(const char *root);
