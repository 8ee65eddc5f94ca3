// A strict look at protobuf bytes before protobuf-c unpacks them. The library says neither where
// nor why it gave up, passes over fields that it does not know, and allocates without limit.
#pragma once

#include "core/error.h"

#include <protobuf-c/protobuf-c.h>

// Reads the varint at *offset and moves past it. False if it is overlong or does not end by `end`.
bool wire_varint(const uint8_t *bytes, size_t *offset, size_t end, uint64_t *value);

// True if the bytes are one whole message of this type, with at most `max_messages` inside it.
// Errors name the offset; an unknown field is EXIT_UNSUPPORTED. The type may have unsigned
// integers, strings, bytes and messages, in at most 64 fields.
bool wire_check(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size,
                size_t max_messages, struct error *error);
