#include "core/text.h"

#include "core/buffer.h"
#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

char *text_copy(const char *text)
{
    return text ? memory_copy(text, strlen(text) + 1) : NULL;
}

char *text_format(const char *format, ...)
{
    struct buffer text = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&text, format, list);
    va_end(list);
    return buffer_take_text(&text);
}

// The length of the printable character at `text`, or 0 if there is none.
static size_t printable_length(const uint8_t *text)
{
    if (text[0] < 0x80)
        return (text[0] >= ' ' && text[0] != 0x7f) || text[0] == '\n' || text[0] == '\t';
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    // Two-byte codes below 0xa0 are the C1 controls, which some terminals obey.
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= lowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

char *text_printable(const char *text)
{
    struct buffer clean = {0};
    for (const uint8_t *next = (const uint8_t *)text; *next;) {
        size_t length = printable_length(next);
        if (length)
            buffer_append(&clean, next, length);
        else
            buffer_print(&clean, "\\x%02x", *next);
        next += MAX(length, 1);
    }
    return buffer_take_text(&clean);
}

void text_print(FILE *stream, const char *format, ...)
{
    struct buffer text = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&text, format, list);
    va_end(list);
    char *clean = text_printable(buffer_text(&text));
    fputs(clean, stream);
    free(clean);
    buffer_free(&text);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_is_web_address(const char *text)
{
    for (const char *next = text; *next; next++)
        if ((uint8_t)*next <= ' ')
            return false;
    return text_starts_with(text, "https://") || text_starts_with(text, "http://");
}

bool text_to_number(const char *text, uint64_t *number)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return errno == 0;
}
