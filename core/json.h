// The few things that every user of Jansson here needs.
#pragma once

#include "core/error.h"

#include <jansson.h>
#include <stdint.h>

// A JSON string of any bytes, through text_printable; null for NULL.
json_t *json_text(const char *text);

// JSON readers keep 63 bits at best, so a larger number becomes a decimal string.
json_t *json_unsigned(uint64_t number);

// The member `key`; NULL or 0 if it is absent or of another type.
const char *json_get_text(const json_t *object, const char *key);
uint64_t json_get_count(const json_t *object, const char *key);

// Adds the item to the array `key`, which it makes if there is none.
void json_append_to(json_t *object, const char *key, json_t *item);

// The present time in UTC, in ISO 8601.
json_t *json_now(void);

// Writes an indented document, atomically; the path "-" is standard output.
bool json_write(const json_t *json, const char *path, struct error *error);

// NULL on failure, with the line and column in the error.
json_t *json_read(const char *path, struct error *error);
