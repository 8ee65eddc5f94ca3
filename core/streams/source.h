// A file as a stream: uncompressed, and in UTF-8 if it was in UTF-16.
#pragma once

#include "core/error.h"

#include <stddef.h>

// What a file holds, by its first bytes and never by its name.
enum content { CONTENT_TEXT, CONTENT_BINARY, CONTENT_ARCHIVE };

// Each stays the caller's, and must last until the source is closed.
struct source *source_of_descriptor(int descriptor);
struct source *source_of_bytes(const void *bytes, size_t size);

enum content source_content(struct source *source);

// The name of the innermost encoding, such as "gzip"; NULL for a plain file.
const char *source_packing(const struct source *source);

// Gives fewer than `size` bytes only at the end, or where the rest cannot be read.
size_t source_read(struct source *source, char *bytes, size_t size);

// False if it could not be read to its end.
bool source_close(struct source *source, struct error *error);
