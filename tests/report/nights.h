// Logs and campaigns for the tests of the database and the reports, made without fuzzing.
#pragma once

#include "tests/targets/fixtures.h"
#include "triage/store.h"

#define TRIAGE(status, ...) printed_json(QUENCH("triage", "--json", "-", __VA_ARGS__), status)

// A log with a device assertion in `function`. It differs from others by its name. `date` is as
// "12-May-2024", or NULL for none.
const char *assertion_log(const char *name, const char *function, const char *assertion,
                          const char *date);

// Makes the campaign if it is not there, and adds a crash to it.
const char *campaign_with(const char *name, const struct target *target, struct finding finding,
                          const struct input *input);

// The same for an assertion in `cluster`, on so many bytes.
const char *campaign_with_assertion(const char *name, const char *assertion, size_t size);

// The member `part` of the only bucket.
const json_t *only_part(const json_t *document, const char *part);

// Lasts until the test program ends.
const char *text_of(const char *path);
