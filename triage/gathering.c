#include "triage/gathering.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/census.h"

#include <stdlib.h>
#include <string.h>

// Frees `from`.
static void move_logs(struct bucket *to, struct bucket *from)
{
    for (size_t i = 0; i < from->sighting_count; i++) {
        *APPEND(to->sightings, to->sighting_count) = from->sightings[i];
        path_list_add(&to->sources, "%s", from->sightings[i].source);
        to->count++;
    }
    from->sighting_count = 0;
    to->finding.severity = MIN(to->finding.severity, from->finding.severity);
    if (!to->finding.entry)
        to->finding.entry = text_copy(from->finding.entry);
    if (!to->stack.count) {
        to->stack = from->stack;
        from->stack = (struct stack){0};
    }
    bucket_free(from);
}

static void add_bucket(struct bucket_list *list, struct bucket *bucket)
{
    struct bucket *known = bucket_list_find(list, bucket->finding.signature);
    if (known) {
        move_logs(known, bucket);
        return;
    }
    *APPEND(list->buckets, list->count) = *bucket;
    *bucket = (struct bucket){0};
}

void gathering_add(struct bucket_list *gathered, struct crash *crash)
{
    struct bucket bucket = {
        .finding = crash->finding, .count = 1, .stack = crash->stack, .unlocated = !crash->located};
    path_list_add(&bucket.sources, "%s", crash->sighting.source);
    *APPEND(bucket.sightings, bucket.sighting_count) = crash->sighting;
    *crash = (struct crash){0};
    add_bucket(gathered, &bucket);
}

static bool same_line(const char *file, uint32_t line, const char *other_file, uint32_t other_line)
{
    if (!file || !other_file)
        return !file && !other_file;
    return line == other_line && strcmp(path_name(file), path_name(other_file)) == 0;
}

// A log has a line where a campaign has the statement on it, or is cut off before the assertion.
static bool tells_same_place(const struct finding *less, const struct finding *more)
{
    if (less->assertion || less->statement || !less->file || !less->line || !more->kernel)
        return false;
    if (less->kernel && !more->assertion && !more->statement)
        return false;
    if (less->other_file && more->other_kernel && less->kernel &&
        strcmp(less->kernel, more->other_kernel) == 0 &&
        same_line(less->file, less->line, more->other_file, more->other_line) &&
        same_line(less->other_file, less->other_line, more->file, more->line))
        return true;
    return (!less->kernel || strcmp(less->kernel, more->kernel) == 0) &&
           same_line(less->file, less->line, more->file, more->line) &&
           (less->kind != KIND_RACE ||
            same_line(less->other_file, less->other_line, more->other_file, more->other_line));
}

// A log has the module that crashed but no stack. The framework names an instance of a class
// template by the template and a suffix.
static bool tells_same_class(const struct sighting *less, const struct finding *more)
{
    const char *method = more->kernel ? strstr(more->kernel, "::") : NULL;
    return method && more->kind == KIND_SEGFAULT &&
           strncmp(less->module_type, more->kernel, (size_t)(method - more->kernel)) == 0;
}

bool gathering_same_message(const struct finding *a, const struct finding *b)
{
    if (a->kind != b->kind || !a->message || !b->message)
        return false;
    if (a->assertion || b->assertion)
        return strcmp(a->message, b->message) == 0;
    char *first = signature_of_message(a->message), *second = signature_of_message(b->message);
    bool same = strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

// The code of one was built without line numbers.
static bool tells_same_function(const struct finding *less, const struct finding *more)
{
    return less->kernel && !less->line && !less->assertion && more->kernel && more->line &&
           strcmp(less->kernel, more->kernel) == 0;
}

static bool fits(const struct bucket *less, const struct bucket *more)
{
    const struct finding *finding = &less->finding;
    if (finding->kind != more->finding.kind || !bucket_is_located(more))
        return false;
    if (finding->kernel || finding->file)
        return tells_same_place(finding, &more->finding) ||
               tells_same_function(finding, &more->finding);
    if (less->sightings->blames_module && finding->kind == KIND_SEGFAULT)
        return tells_same_class(less->sightings, &more->finding);
    // Many places may give one message, so something else must agree too.
    return !bucket_module(less) && (more->finding.kernel || bucket_module(more)) &&
           gathering_same_message(finding, &more->finding) &&
           (finding->assertion || census_overlaps(less, more, CENSUS_CLUE) ||
            census_overlaps(less, more, CENSUS_RUN));
}

static struct bucket *only_fit(const struct bucket_list *list, const struct bucket *bucket)
{
    if (bucket->engine || bucket->replayed || bucket->unlocated || !bucket->finding.weak)
        return NULL;
    struct bucket *found = NULL;
    for (struct bucket *other = list->buckets; other < list->buckets + list->count; other++) {
        if (other == bucket || !other->finding.signature || !fits(bucket, other))
            continue;
        if (found)
            return NULL;
        found = other;
    }
    return found;
}

// Causes before echoes, and the largest first. Those of campaigns alone keep their order.
static bool goes_before(const struct bucket *a, const struct bucket *b)
{
    if (a->sighting_count && b->sighting_count && a->unlocated != b->unlocated)
        return b->unlocated;
    return a->sighting_count > b->sighting_count;
}

void gathering_sort(struct bucket_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct bucket bucket = list->buckets[i];
        if (!bucket.finding.signature)
            continue;
        size_t place = kept++;
        for (; place && goes_before(&bucket, &list->buckets[place - 1]); place--)
            list->buckets[place] = list->buckets[place - 1];
        list->buckets[place] = bucket;
    }
    list->count = kept;
}

void gathering_join(struct bucket_list *gathered, struct bucket_list *list)
{
    for (size_t i = 0; i < gathered->count; i++)
        add_bucket(list, &gathered->buckets[i]);
    bucket_list_free(gathered);
    for (size_t i = 0; i < list->count; i++) {
        struct bucket *fit = only_fit(list, &list->buckets[i]);
        if (fit)
            move_logs(fit, &list->buckets[i]);
    }
    gathering_sort(list);
}
