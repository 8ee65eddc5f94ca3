// What a member of a campaign tells the others: for each feature that it knows of, a case that
// reaches it, and who holds that case. No feature stands twice, so the list is bounded by the
// target, however many members there are. As a file, little-endian:
//
//     u64 OFFERS_MAGIC, u64 build, offer..., u64 XXH3 of all before
//     offer: holder and NUL, name and NUL, u32 count, count u32 features
#pragma once

#include "core/error.h"
#include "core/features.h"

// Those of the device, and then as many of the host.
#define OFFERED_FEATURES (2 * FEATURE_LIMIT)

// Owns its strings and features.
struct offer {
    char *holder; // a member
    char *name;   // the store_case_name
    struct feature_list features;
};

struct offer_list {
    struct offer *offers;
    size_t count;
};

#define ANY_BUILD 0

// Features mean something to one `build` only. False, with an empty list, for a file that is
// missing, damaged, or of another build or version: to a member all of these are only no news.
bool offers_read(const char *path, uint64_t build, struct offer_list *list);

bool offers_write(const char *path, uint64_t build, const struct offer_list *list,
                  struct error *error);

void offers_free(struct offer_list *list);
