// The files that tests give to commands, and the JSON that comes back. Whatever these return lasts
// until the test program ends.
#pragma once

#include "core/json.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

// As scratch_path, and it makes the folders on the way.
const char *scratch_place(const char *name);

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

// The first item whose `member` is this text, or NULL. Dots at its end, "...", stand for any rest.
const json_t *find_item(const json_t *document, const char *key, const char *member,
                        const char *text);

// The same by the member "signature", and it must be there.
const json_t *signed_item(const json_t *document, const char *key, const char *signature);

void assert_member(const json_t *object, const char *key, const char *text);
