// The two parts of a finding that are kept as JSON, in words for a person. docs/checks.md has their
// fields.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

// The symbol, the name in JSON, and what the text says of the value.
#define NAN_SOURCES(X)                                                                 \
    X(COMPUTED, "computed", "was first produced")                                      \
    X(CONSTANT, "constant", "is a constant, in this line or a function that it calls") \
    X(ARGUMENT, "argument", "came from the host, as an argument of the kernel")        \
    X(FROM_HOST, "host", "came from the host, and was read from memory")               \
    X(FROM_FILL, "fill", "is the fill of fresh memory, and was read")                  \
    X(FROM_BITS, "bits", "was put together from an integer's bits, and first used")

#define X(symbol, name, words) NAN_##symbol,
enum nan_source { NAN_SOURCES(X) NAN_SOURCE_COUNT };
#undef X

extern const char *const nan_source_names[NAN_SOURCE_COUNT];

// Each appends indented lines, and none for NULL.
void details_describe_waits(const json_t *waits, struct buffer *text);
void details_describe_nan_origin(const json_t *origin, struct buffer *text);
