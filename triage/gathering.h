// From the crashes of logs to buckets.
#pragma once

#include "triage/bucket.h"
#include "triage/logs/reader.h"

// Takes the crash over.
void gathering_add(struct bucket_list *gathered, struct crash *crash);

// Moves them all into `list`, which may hold those of campaigns, and puts the buckets with the most
// logs first. One whose logs tell less than others do joins the only bucket that fits what they
// tell.
void gathering_join(struct bucket_list *gathered, struct bucket_list *list);

// That order, without the buckets that have been freed.
void gathering_sort(struct bucket_list *list);

// Whether two findings have one kind and one message, whatever its numbers.
bool gathering_same_message(const struct finding *a, const struct finding *b);
