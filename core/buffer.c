#include "core/buffer.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_resize(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size >= buffer->capacity) {
        buffer->capacity = MAX(size + 1, buffer->capacity * 2);
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
    }
    if (size > buffer->size)
        memset(buffer->bytes + buffer->size, 0, size - buffer->size);
    buffer->bytes[size] = 0;
    buffer->size = size;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    buffer_resize(buffer, buffer->size + size);
    return buffer->bytes + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_print_list(struct buffer *buffer, const char *format, va_list list)
{
    char small[256];
    va_list again;
    va_copy(again, list);
    int printed = vsnprintf(small, sizeof small, format, list);
    size_t length = printed < 0 ? 0 : (size_t)printed;
    if (length < sizeof small)
        buffer_append(buffer, small, length);
    else
        vsnprintf((char *)buffer_extend(buffer, length), length + 1, format, again);
    va_end(again);
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    buffer_print_list(buffer, format, list);
    va_end(list);
}

void buffer_add_word(struct buffer *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    buffer_print(command, "%s%s", command->size ? " " : "", quote);
    for (; *word; word++)
        buffer_print(command, *word == '\'' ? "'\\%c'" : "%c", *word);
    buffer_print(command, "%s", quote);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ? (const char *)buffer->bytes : "";
}

char *buffer_take_text(struct buffer *buffer)
{
    buffer_resize(buffer, buffer->size);
    char *text = (char *)buffer->bytes;
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
