// Gathers the buckets of campaigns.
#pragma once

#include "triage/bucket.h"

// {0} is empty.
struct triage {
    struct bucket_list buckets;
    struct path_list unmatched; // campaigns that found nothing
    struct path_list folders;   // the real paths of those read, so that none counts twice
};

// Takes a campaign, or a folder that holds campaigns at any depth. Any other file may be a log,
// which cannot be read yet and is refused as unsupported.
bool triage_add(struct triage *triage, const char *path, struct error *error);

json_t *triage_to_json(const struct triage *triage);
void triage_free(struct triage *triage);
