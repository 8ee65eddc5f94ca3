#include "triage/census.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *name_run_and_release(const struct sighting *sighting)
{
    const char *release = sighting->release ? sighting->release : "no release named";
    return sighting->run ? text_format("run %" PRIu64 ", %s", sighting->run, release)
                         : text_format("no run named, %s", release);
}

static char *name_class(const struct sighting *sighting, enum census_key key)
{
    switch (key) {
    case CENSUS_BLAMED_MODULE:
        return sighting->blames_module ? text_copy(sighting->module) : NULL;
    case CENSUS_BYSTANDER:
        return sighting->blames_module ? NULL : text_copy(sighting->module);
    case CENSUS_RUN:
        return sighting->run ? text_format("%" PRIu64, sighting->run) : NULL;
    case CENSUS_RELEASE:
        return text_copy(sighting->release);
    case CENSUS_HOST:
        return text_copy(sighting->host);
    case CENSUS_CLUE:
        return sighting->clue ? signature_of_message(sighting->clue) : NULL;
    default:
        return name_run_and_release(sighting);
    }
}

static int compare_names(const void *first, const void *second)
{
    const struct census_class *a = first, *b = second;
    return strverscmp(a->name, b->name) ?: (a->first > b->first) - (a->first < b->first);
}

static int compare_sizes(const void *first, const void *second)
{
    const struct census_class *a = first, *b = second;
    return (a->count < b->count) - (a->count > b->count) ?: compare_names(a, b);
}

struct census census_take(const struct bucket *bucket, enum census_key key)
{
    struct census_class *all = memory_allocate(bucket->sighting_count + 1, sizeof *all);
    size_t named = 0;
    for (size_t i = 0; i < bucket->sighting_count; i++) {
        all[named] =
            (struct census_class){name_class(&bucket->sightings[i], key), 1, &bucket->sightings[i]};
        named += all[named].name != NULL;
    }
    qsort(all, named, sizeof *all, compare_names);
    size_t count = 0;
    for (size_t i = 0; i < named; i++) {
        if (count && strcmp(all[count - 1].name, all[i].name) == 0) {
            all[count - 1].count++;
            free(all[i].name);
        } else {
            all[count++] = all[i];
        }
    }
    qsort(all, count, sizeof *all, compare_sizes);
    return (struct census){all, count};
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count; i++)
        free(census->classes[i].name);
    free(census->classes);
    *census = (struct census){0};
}

bool census_overlaps(const struct bucket *a, const struct bucket *b, enum census_key key)
{
    struct census first = census_take(a, key), second = census_take(b, key);
    bool overlaps = false;
    for (size_t i = 0; i < first.count; i++)
        for (size_t j = 0; j < second.count; j++)
            overlaps |= strcmp(first.classes[i].name, second.classes[j].name) == 0;
    census_free(&first);
    census_free(&second);
    return overlaps;
}

json_t *census_breakdown(const struct bucket *bucket)
{
    struct census census = census_take(bucket, CENSUS_RUN_AND_RELEASE);
    json_t *json = json_array();
    for (size_t i = 0; i < census.count; i++) {
        const struct sighting *first = census.classes[i].first;
        json_array_append_new(
            json,
            json_pack("{so so sI}", "run",
                      first->run ? json_integer((json_int_t)first->run) : json_null(), "release",
                      json_text(first->release), "count", (json_int_t)census.classes[i].count));
    }
    census_free(&census);
    return json;
}
