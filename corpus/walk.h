// The one way through files and folders of events, and the one rule for what is wrong with them.
//
// Every notice goes to standard error, and the walk goes on. A file that is named must be sound. A
// folder is taken as it is: its strays and its damaged raw data call for no exit status, since
// nobody could get more out of them. What is refused does.
#pragma once

#include "corpus/notices.h"

struct walk {
    // Gets each event, which it may take by leaving {0}. False ends the walk, as it does in `end`.
    bool (*visit)(void *context, const struct reader *reader, struct event *event,
                  struct error *error);

    // These may be NULL. `begin` comes before a file is opened, and false passes over it. `end`
    // comes after the last event of each file of a known format, and `hear` with each notice.
    bool (*begin)(void *context, const char *path);
    bool (*end)(void *context, const struct reader *reader, struct error *error);
    void (*hear)(void *context, const char *path, enum notice notice, const struct error *what);
    void *context;

    const char *collection; // as in reader_options
    const char *excluded;   // a folder that is not entered from above, or NULL
    json_t *notices;        // gets each notice, or is NULL
    bool shows_progress;
    bool as_in_folder; // no file counts as named

    uint64_t file_count;     // of a known format
    uint64_t event_count;    // in them
    enum exit_status status; // the worst that the notices call for

    // The walk's own.
    size_t files_met, files_listed;
    double shown_at;
};

// Takes a file, or all below a folder in the order of their names.
bool walk_path(struct walk *walk, const char *path, struct error *error);
