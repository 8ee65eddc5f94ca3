// Gathers the buckets of campaigns.
#pragma once

#include "core/checks.h"
#include "triage/bucket.h"

// {0} is empty.
struct triage {
    struct bucket_list buckets;
    struct path_list unmatched; // campaigns that found nothing
    struct path_list folders;   // the real paths of those read, so that none counts twice
    check_set unchecked;        // those that any of the campaigns did not make
    size_t passed_over;         // what may hide a crash; each is named on standard error
};

// Takes a campaign, or a folder that holds campaigns at any depth. Any other file may be a log,
// which cannot be read yet: it is refused if it was named, and passed over in a folder.
bool triage_add(struct triage *triage, const char *path, struct error *error);

json_t *triage_to_json(const struct triage *triage);
void triage_free(struct triage *triage);
