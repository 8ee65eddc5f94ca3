// What is sent to a node that shares no folder with us: one archive with Quench, the target, the
// files that options name, and the cases of earlier rounds.
#pragma once

#include "campaign/batch/order.h"

#define PARCEL_FILE "parcel.tar"

// The role of a file is this, or the name of the option that gives it.
#define PARCEL_TARGET "target"

// Where the node has a file, from the job's working folder; to free().
char *parcel_path(const char *role, const char *path);

// Writes PARCEL_FILE into the submission's folder.
bool parcel_pack(const struct order *order, bool of_cases, struct error *error);

// Appends the lines that open it, and set the shell's `quench` and `campaign`.
void parcel_print_opening(const struct submission *submission, const char *index,
                          struct buffer *script);
