// For tests that run targets. Whatever these return lasts until the test program ends.
#pragma once

#include "core/json.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#define FAULTY (BUILD_FOLDER "/tests/targets/faulty")
#define BUNDLED(name) (BUILD_FOLDER "/lib/quench/targets/" name)

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define DEVICE_ASSERT_SIGNATURE "assert:count_marks:fault!=DEVICE_ASSERT"

// Writes a case for the faulty target in the scratch folder, and gives its path. It has an event
// for each letter. The target expects '.' and '#', which are filled with zeros and with ones; its
// fault strikes on 'x', which is too long, and on '-', which has no FED.
const char *faulty_case(const char *name, const char *events);

// Writes a file in the scratch folder, and gives its path.
const char *text_file(const char *name, const char *text);

const char *kept_format(const char *format, ...) PRINTF_LIKE(1);

// The document that a command printed, after checking its status.
const json_t *printed_json(struct outcome outcome, int status);

// The item of the array `key`, which must have no other.
const json_t *only_item(const json_t *document, const char *key);

// An item of that array, which must be there; and their number.
const json_t *item_at(const json_t *document, const char *key, size_t index);
size_t item_count(const json_t *document, const char *key);

void assert_member(const json_t *object, const char *key, const char *text);
