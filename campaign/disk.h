// What a campaign takes of the disk, and what it does when there is too little.
#pragma once

#include "campaign/ledger.h"

// The blocks below a folder, in bytes. Files may come and go meanwhile.
uint64_t disk_measure(const char *folder);

// The same for a home (triage/store.h), without the homes within it.
uint64_t disk_measure_home(const char *home);

// With the engines stopped: drops the largest cases until half of the limit is free. Fails if what
// must be kept leaves the engines no room.
bool disk_make_room(struct ledger *ledger, struct error *error);

// Removes the drafts (core/file.h) that a killed run has left in the home's folders.
void disk_remove_drafts(const char *home);

// Fails if a file as large as an input cannot be written there.
bool disk_check_room(const char *folder, struct error *error);

// Whether that is the cause of the error.
bool disk_was_full(const struct error *error);
