#include "triage/report/markup.h"

#include "core/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void escape(struct buffer *page, const char *text)
{
    char *printable = text_printable(text);
    for (const char *next = printable; *next; next++) {
        // XML has no U+FFFE or U+FFFF, which are all else that text_printable lets through.
        if (text_starts_with(next, "\xef\xbf\xbe") || text_starts_with(next, "\xef\xbf\xbf")) {
            buffer_print(page, "&#65533;");
            next += 2;
        } else if (strchr("<>&\"'", *next)) {
            buffer_print(page, "&#%d;", *next);
        } else {
            buffer_append(page, next, 1);
        }
    }
    free(printable);
}

static void convert(struct buffer *page, const char *conversion, va_list *values)
{
    char kind = conversion[strlen(conversion) - 1];
    if (kind == '%') {
        buffer_print(page, "%%");
    } else if (strcmp(conversion, "%s") == 0) {
        escape(page, va_arg(*values, const char *));
    } else if (kind == 'f' || kind == 'g') {
        double value = va_arg(*values, double);
        buffer_print(page, conversion, value);
    } else if (strpbrk(conversion, "lz")) {
        unsigned long value = va_arg(*values, unsigned long);
        buffer_print(page, conversion, value);
    } else {
        assert(kind == 'd' || kind == 'u');
        int value = va_arg(*values, int);
        buffer_print(page, conversion, value);
    }
}

void markup(struct buffer *page, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    while (*format) {
        size_t length = strcspn(format, "%");
        if (length) {
            buffer_append(page, format, length);
        } else {
            char conversion[16];
            length = strspn(format + 1, "0123456789.lz") + 2;
            snprintf(conversion, sizeof conversion, "%.*s", (int)length, format);
            convert(page, conversion, &values);
        }
        format += length;
    }
    va_end(values);
}
