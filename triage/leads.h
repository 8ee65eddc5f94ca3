// What a campaign has seen of which signatures go together. triage/links.h makes links of them
// where both have a bucket.
#pragma once

#include "triage/bucket.h"

// Keeps in a campaign's folder that `signature` goes with each key of `others`. The first reason
// that is given for a pair stands.
bool leads_add(const char *folder, const char *signature, const json_t *others,
               enum link_reason reason, struct error *error);

// Gives each bucket its `leads`.
bool leads_read(const char *folder, struct bucket_list *list, struct error *error);

// LINK_REASON_COUNT for a lead that is not there, or has a reason that only a later version knows.
enum link_reason lead_reason(const struct bucket *bucket, const char *signature);
