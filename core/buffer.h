// A growable run of bytes. {0} is empty. Once it holds anything, a NUL follows the last byte,
// so it also serves to build text.
#pragma once

#include "core/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

// Sets the size. New bytes are zero.
void buffer_resize(struct buffer *buffer, size_t size);

// Adds `size` zero bytes and gives their address, which holds until the buffer next grows.
uint8_t *buffer_extend(struct buffer *buffer, size_t size);

// `bytes` must lie outside the buffer.
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_print(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_print_list(struct buffer *buffer, const char *format, va_list list);

// Adds a word to a command line, quoted so that a shell takes it as it is.
void buffer_add_word(struct buffer *command, const char *word);

// The content as a string, "" if there is none.
const char *buffer_text(const struct buffer *buffer);

// Hands the content over as a string to free(), and leaves the buffer empty.
char *buffer_take_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);
