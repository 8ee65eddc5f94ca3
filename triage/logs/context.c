#include "triage/logs/context.h"

#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NEAR_END 1024

// Other abbreviations are ambiguous, and give no offset.
static const struct {
    const char *name, *offset;
} zones[] = {{"Z", "Z"},        {"UTC", "Z"},       {"GMT", "Z"},
             {"CET", "+01:00"}, {"CEST", "+02:00"}, {"CDT", "-05:00"},
             {"EDT", "-04:00"}, {"PDT", "-07:00"},  {"PST", "-08:00"}};

static uint64_t month_of(struct span month)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t i = 0; month.end - month.start >= 3 && i < 12; i++)
        if (memcmp(month.start, names + 3 * i, 3) == 0)
            return i + 1;
    return span_number(month);
}

static void append_zone(struct buffer *time, struct span span)
{
    char *zone = span_copy(span);
    if (zone && strchr("+-", *zone) && strlen(zone) >= 5)
        buffer_print(time, "%.3s:%s", zone, zone + strlen(zone) - 2);
    for (size_t i = 0; zone && i < COUNT_OF(zones); i++)
        if (strcmp(zone, zones[i].name) == 0)
            buffer_print(time, "%s", zones[i].offset);
    free(zone);
}

static char *time_of(const struct span *fields)
{
    uint64_t year = span_number(fields[FIELD_YEAR]), month = month_of(fields[FIELD_MONTH]);
    uint64_t day = span_number(fields[FIELD_DAY]);
    struct span clock = fields[FIELD_CLOCK];
    if (clock.end - clock.start != 8 || month < 1 || month > 12 || day < 1 || day > 31)
        return NULL;
    struct buffer time = {0};
    if (year)
        buffer_print(&time, "%04" PRIu64, year);
    buffer_print(&time, "%s-%02" PRIu64 "-%02" PRIu64 "T%.8s", year ? "" : "-", month, day,
                 clock.start);
    append_zone(&time, fields[FIELD_ZONE]);
    return buffer_take_text(&time);
}

static void replace(char **known, char *text)
{
    if (text) {
        free(*known);
        *known = text;
    }
}

// A class is the same on every back end: alpaka_serial_sync::Producer is Producer@alpaka.
static char *class_of(struct span type)
{
    for (const char *next = type.start; next != type.end; next++) {
        if (*next == '@' || *next == '<')
            return span_copy((struct span){type.start, next});
        if (*next == ':')
            type.start = next + 1;
    }
    return span_copy(type);
}

void context_take(struct sighting *sighting, const struct match *match)
{
    const struct span *fields = match->fields;
    uint64_t run = span_number(fields[FIELD_RUN]), event = span_number(fields[FIELD_EVENT]);
    // The three numbers belong together, and must not come from different events.
    if ((run && run != sighting->run) || (event && event != sighting->event))
        sighting->lumi = sighting->event = 0;
    sighting->run = run ?: sighting->run;
    sighting->lumi = span_number(fields[FIELD_LUMI]) ?: sighting->lumi;
    sighting->event = event ?: sighting->event;
    sighting->pid = span_number(fields[FIELD_PID]) ?: sighting->pid;
    replace(&sighting->module, span_copy(fields[FIELD_MODULE]));
    replace(&sighting->module_type, class_of(fields[FIELD_TYPE]));
    replace(&sighting->release, span_copy(fields[FIELD_RELEASE]));
    replace(&sighting->host, span_copy(fields[FIELD_HOST]));
    replace(&sighting->time, time_of(fields));
}

static int compare_places(const void *first, const void *second)
{
    const struct match *a = first, *b = second;
    return (a->whole.start > b->whole.start) - (a->whole.start < b->whole.start);
}

// Looks at the end first, since the lines before a crash may all match.
static bool match_last(const struct pattern *pattern, struct span text, struct match *match)
{
    const char *from = text.end - MIN(text.end - text.start, NEAR_END);
    if (!match_pattern(pattern, text, from, match) &&
        (from == text.start || !match_pattern(pattern, text, text.start, match)))
        return false;
    while (match_pattern(pattern, text, match->whole.end, match))
        continue;
    return true;
}

void context_read(struct sighting *sighting, const struct patterns *patterns, enum role role,
                  struct span text)
{
    struct match *matches = NULL, match;
    size_t count = 0;
    for (size_t i = 0; i < patterns->count; i++)
        if (patterns->all[i].role == role && match_last(&patterns->all[i], text, &match))
            *APPEND(matches, count) = match;
    if (count)
        qsort(matches, count, sizeof *matches, compare_places);
    for (size_t i = 0; i < count; i++)
        context_take(sighting, &matches[i]);
    free(matches);
}

void context_complete(struct sighting *sighting, struct sighting *other)
{
    sighting->run = sighting->run ?: other->run;
    sighting->pid = sighting->pid ?: other->pid;
    if (!sighting->release)
        sighting->release = text_copy(other->release);
    if (!sighting->host)
        sighting->host = text_copy(other->host);
    sighting_free(other);
}
