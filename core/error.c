#include "core/error.h"

#include "core/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void set_message(struct error *error, const char *cause, const char *format, va_list list)
{
    char head[sizeof error->message];
    vsnprintf(head, sizeof head, format, list);
    snprintf(error->message, sizeof error->message, "%s%s%s", head, cause ? ": " : "",
             cause ? cause : "");
}

#define SET_MESSAGE(error, cause, format)        \
    do {                                         \
        va_list list;                            \
        va_start(list, format);                  \
        set_message(error, cause, format, list); \
        va_end(list);                            \
    } while (0)

bool fail(struct error *error, const char *format, ...)
{
    SET_MESSAGE(error, NULL, format);
    error->status = EXIT_BAD_INPUT;
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    SET_MESSAGE(error, strerror(errno), format);
    error->status = EXIT_BAD_INPUT;
    return false;
}

bool fail_unsupported(struct error *error, const char *format, ...)
{
    SET_MESSAGE(error, NULL, format);
    error->status = EXIT_UNSUPPORTED;
    return false;
}

bool fail_within(struct error *error, const char *format, ...)
{
    struct error inner = *error;
    SET_MESSAGE(error, inner.message, format);
    return false;
}

int error_report(const struct error *error)
{
    text_print(stderr, "quench: %s\n", error->message);
    return (int)error->status;
}
