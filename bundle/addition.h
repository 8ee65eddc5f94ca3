// Adding to a bundle, on a machine that has a compiler.
#pragma once

#include "triage/target.h"

struct addition {
    struct target target;     // a bundled name, a library or a program; and its second build
    struct path_list plugins; // libraries that it opens by itself
    bool only_its_checks;     // and none of the other translations that a node may ask for

    // Results, to free.
    char *home;                // where it is now; NULL for one that was there already
    struct path_list problems; // why it will not load on a node
};

// Compiles its kernels into the stock of the bundle in `root`, which must be the running command's,
// and copies it there with its libraries. One that cannot be added leaves the targets as they were.
bool addition_make(const char *root, struct addition *addition, struct error *error);
