// The format comes from the device, so each conversion is rebuilt from checked parts before the
// host's printf sees it.
#include "vgpu/device/services.h"

#include "core/bytes.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/unset.h"

#include <stdio.h>
#include <string.h>

#define TEXT_LIMIT (1 << 16)

struct call {
    struct thread *thread;
    uint32_t site;
    uint64_t arguments;
    int32_t used;
};

// Arguments lie one after the other, each aligned to its size.
static uint64_t next_argument(struct call *call, uint32_t size)
{
    call->arguments += -call->arguments % size + size;
    call->used++;
    const void *bytes = bounds_read(call->thread, call->site, call->arguments - size, size);
    unset_use_memory(call->thread, call->site, USE_PRINT, bytes, size, call->arguments - size);
    return size == 8 ? load_le64(bytes) : load_le32(bytes);
}

// A width or a precision: digits, or a star that takes an argument.
static int read_number(struct call *call, const char **format, int absent)
{
    if (**format == '*') {
        ++*format;
        return (int)next_argument(call, 4) % TEXT_LIMIT;
    }
    int number = absent;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = (number * 10 + **format - '0') % TEXT_LIMIT;
    return number;
}

// `start` is at a percent sign. Gives the place after the conversion.
static const char *print_conversion(struct call *call, const char *start)
{
    static char text[TEXT_LIMIT];
    size_t flags = strspn(start + 1, "-+ #0");
    const char *next = start + 1 + flags;
    int width = read_number(call, &next, 0), precision = -1;
    if (*next == '.') {
        next++;
        precision = read_number(call, &next, 0);
    }
    size_t shorts = strspn(next, "h"), longs = strspn(next + shorts, "lzjt");
    next += shorts + longs;
    char kind = *next, format[32];
    bool integer = kind && strchr("diouxX", kind);
    const char *length = !integer ? "" : longs ? "ll" : shorts == 1 ? "h" : shorts ? "hh" : "";
    snprintf(format, sizeof format, "%%%.*s*.*%s%c", flags < 8 ? (int)flags : 8, start + 1, length,
             kind);

    if (integer && longs) {
        printf(format, width, precision, (long long)next_argument(call, 8));
    } else if (integer || kind == 'c') {
        printf(format, width, precision, (int)next_argument(call, 4));
    } else if (kind && strchr("eEfFgGaA", kind)) {
        union {
            uint64_t bits;
            double value;
        } number = {next_argument(call, 8)};
        printf(format, width, precision, number.value);
    } else if (kind == 'p') {
        printf(format, width, precision, (void *)next_argument(call, 8));
    } else if (kind == 's') {
        uint64_t address = next_argument(call, 8);
        if (address)
            bounds_read_string(call->thread, call->site, address, text,
                               precision < 0 ? sizeof text : (size_t)precision + 1);
        printf(format, width, precision, address ? text : "(null)");
    } else {
        printf("%.*s", kind == '%' ? 1 : (int)(next - start) + 1, start);
    }
    return kind ? next + 1 : next;
}

int32_t device_print(struct thread *thread, uint32_t site, uint64_t format, uint64_t arguments)
{
    static char text[TEXT_LIMIT];
    if (!format)
        return -1;
    bounds_read_string(thread, site, format, text, sizeof text);
    struct call call = {thread, site, arguments, 0};
    for (const char *next = text; *next;) {
        next += fwrite(next, 1, strcspn(next, "%"), stdout);
        if (*next == '%')
            next = print_conversion(&call, next);
        else
            break;
    }
    fflush(stdout);
    return call.used;
}
