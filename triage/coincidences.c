#include "triage/coincidences.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

// A time with no year, as syslog writes it, is taken to be in `year`.
static bool read_time(const char *text, int year, struct tm *time)
{
    *time = (struct tm){.tm_year = year};
    return text && strptime(text, *text == '-' ? "--%m-%dT%T" : "%Y-%m-%dT%T", time);
}

static int latest_year(const struct bucket_list *list)
{
    int year = 0;
    struct tm time;
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->buckets[i].sighting_count; j++)
            if (read_time(list->buckets[i].sightings[j].time, 0, &time))
                year = MAX(year, time.tm_year);
    return year;
}

// One log may give a node's domain and another not.
static int compare_hosts(const struct witness *a, const struct witness *b)
{
    const char *first = a->sighting->host, *second = b->sighting->host;
    size_t length = strcspn(first, "."), other_length = strcspn(second, ".");
    return strncasecmp(first, second, MAX(length, other_length));
}

static int compare_witnesses(const void *first, const void *second)
{
    const struct witness *a = first, *b = second;
    return compare_hosts(a, b) ?: (a->second > b->second) - (a->second < b->second)
               ?: strverscmp(a->sighting->source, b->sighting->source);
}

struct coincidences coincidences_find(const struct bucket_list *list)
{
    struct coincidences found = {0};
    size_t count = 0;
    int year = latest_year(list);
    struct tm time;
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->buckets[i].sighting_count; j++) {
            const struct sighting *sighting = &list->buckets[i].sightings[j];
            if (sighting->host && read_time(sighting->time, year, &time))
                *APPEND(found.witnesses, count) =
                    (struct witness){&list->buckets[i], sighting, timegm(&time)};
        }
    if (count)
        qsort(found.witnesses, count, sizeof *found.witnesses, compare_witnesses);
    for (size_t start = 0, end; start < count; start = end) {
        const struct witness *first = &found.witnesses[start];
        for (end = start + 1; end < count && !compare_hosts(first, &found.witnesses[end]) &&
                              found.witnesses[end].second - first->second <= MOMENT_SECONDS;)
            end++;
        if (end - start > 1)
            *APPEND(found.all, found.count) = (struct coincidence){first, end - start};
    }
    return found;
}

static json_t *coincidence_to_json(const struct coincidence *coincidence)
{
    json_t *sources = json_array(), *buckets = json_array();
    for (size_t i = 0; i < coincidence->count; i++) {
        const struct witness *witness = &coincidence->witnesses[i];
        json_array_append_new(sources, json_text(witness->sighting->source));
        json_array_append_new(buckets,
                              json_string(signature_id(witness->bucket->finding.signature).text));
    }
    const struct sighting *first = coincidence->witnesses->sighting;
    return json_pack("{so so so so}", "host", json_text(first->host), "time",
                     json_text(first->time), "sources", sources, "buckets", buckets);
}

json_t *coincidences_to_json(const struct coincidences *coincidences)
{
    json_t *json = json_array();
    for (size_t i = 0; i < coincidences->count; i++)
        json_array_append_new(json, coincidence_to_json(&coincidences->all[i]));
    return json;
}

void coincidences_free(struct coincidences *coincidences)
{
    free(coincidences->all);
    free(coincidences->witnesses);
    *coincidences = (struct coincidences){0};
}
