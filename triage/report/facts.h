// What every format says of a bucket, as plain text. Each result is the caller's to free.
#pragma once

#include "triage/dossier.h"

// The function, or else the module, in which the fault stands. It is lent.
const char *facts_place(const struct entry *entry);

// The assertion, the statement or the message. It is lent.
const char *facts_gist(const struct entry *entry);

// "assert in cluster: n < 4", on one line.
char *facts_title(const struct entry *entry);

// "only with junk memory; 3 of 20 schedules", or "".
char *facts_dependence(const struct entry *entry);

// An array of [label, text].
json_t *facts_list(const struct entry *entry);

// Lines that tell how often it reproduces, how it was promoted, and where threads wait; or "".
char *facts_evidence(const struct entry *entry);

// Its frames, as in the JSON. A finding on the device has its function and its kernel.
json_t *facts_stack(const struct entry *entry);

// "function at file:line"
char *facts_frame(const json_t *frame);

// "3 buckets: 2 errors, 1 warning"
char *facts_summary(const struct dossier *dossier);
