// Joins guilty events to the logs of the processes that they killed.
#pragma once

#include "triage/bucket.h"

// `guilty` has the very records that the buckets hold. An unlocated log moves to the bucket of its
// event, which may leave a freed bucket in the list; a log that tells of another fault is only
// linked. Then each crash is counted, unless a log in its bucket stands for it.
void joining_run(const json_t *guilty, struct bucket_list *list);
