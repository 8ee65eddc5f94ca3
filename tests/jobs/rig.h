// For tests of job.c. Whatever these return lasts until the test program ends.
#pragma once

#include "corpus/case.h"
#include "tests/support/documents.h"

#define FICKLE_JOB (BUILD_FOLDER "/tests/bin/fickle_job")
#define INPUT_ARGUMENT "inputFiles=file:@@"

// The end of a command.
#define JOB(habits) "--frd", "--", FICKLE_JOB, habits, scratch_path("starts"), INPUT_ARGUMENT

#define X_SIGNATURE "assert:digest:order!='x'"
#define Q_SIGNATURE "assert:digest:order!='q'||!is_armed"

// An event for each order, numbered from 1, each with so many FEDs. Free the case.
struct fuzz_case case_of(const char *orders, uint32_t feds);

// In the scratch folder: a folder with a case for each order, and an FRD file of them all.
const char *cases_of(const char *name, const char *orders);
const char *frd_of(const char *name, const char *orders);

// Since the last call.
size_t count_starts(void);

// The member `key` of each item of the array `list`, with a space after each.
const char *members_of(const json_t *document, const char *list, const char *key);
