// From files and folders of raw data to a folder of cases, one for each event.
#pragma once

#include "core/error.h"

#include <stddef.h>

enum seeding_notice {
    SEEDING_WARNING, // about an event that was kept all the same
    SEEDING_STRAY,   // something in a folder that holds no events
    SEEDING_DAMAGE,  // a file that could not be read to its end; its earlier events were kept
};

struct seeding {
    const char *folder; // where the cases go; it exists
    void (*notify)(void *listener, enum seeding_notice notice, const struct error *what);
    void *listener;

    size_t file_count;  // of those in a known format
    size_t event_count; // read
    size_t new_count;   // cases written; the other events were there already
};

// Takes a file, or all below a folder. A case is named by its event and a hash of its content, so
// nothing is written twice. Bad input is only notified: false means that the output failed.
bool seeding_add(struct seeding *seeding, const char *path, struct error *error);
