// Links buckets that may be one fault. They are never merged.
#pragma once

#include "triage/bucket.h"

// Links each to the other, unless they are linked already.
void link_buckets(struct bucket *a, struct bucket *b, enum link_reason reason);

// Adds the links that the campaigns and the logs give grounds for.
void links_find(struct bucket_list *list);
