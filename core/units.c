#include "core/units.h"

#include "core/memory.h"

#include <inttypes.h>
#include <stdio.h>

struct amount number_text(uint64_t number)
{
    struct amount grouped = {0};
    char digits[24], *next = grouped.text;
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return grouped;
}

struct amount size_text(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    struct amount size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit && amount < 10, amount, units[unit]);
    return size;
}

struct amount clock_text(double seconds)
{
    struct amount clock;
    unsigned whole = seconds > 0 ? (unsigned)MIN(seconds, 1e9) : 0;
    if (whole < 3600)
        snprintf(clock.text, sizeof clock.text, "%u:%02u", whole / 60, whole % 60);
    else
        snprintf(clock.text, sizeof clock.text, "%u:%02u:%02u", whole / 3600, whole / 60 % 60,
                 whole % 60);
    return clock;
}
