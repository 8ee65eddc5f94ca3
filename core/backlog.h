// What a program under test has yet to finish, over all its processes. The counts lie in a mapped
// file beside the journal, so they are right however a process ends.
#pragma once

#include <stdint.h>

struct backlog {
    int64_t launches;     // that are queued and have not run
    int64_t compilations; // of kernels, under way
};

// Each does nothing if no journal is named.
void backlog_add(int64_t launches);
void backlog_add_compilations(int64_t compilations);

struct backlog backlog_read(const char *journal_path);
