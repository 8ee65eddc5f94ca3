#include "triage/links.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/gathering.h"
#include "triage/leads.h"

#include <stdlib.h>
#include <string.h>

// Thousands of buckets in one run would otherwise have millions of links.
#define LINK_LIMIT 100

void link_buckets(struct bucket *a, struct bucket *b, enum link_reason reason)
{
    if (a == b || a->link_count == LINK_LIMIT || b->link_count == LINK_LIMIT)
        return;
    for (size_t i = 0; i < a->link_count; i++)
        if (strcmp(a->links[i].signature, b->finding.signature) == 0)
            return;
    *APPEND(a->links, a->link_count) = (struct link){text_copy(b->finding.signature), reason};
    *APPEND(b->links, b->link_count) = (struct link){text_copy(a->finding.signature), reason};
}

// A run, or an event of it, in which a bucket was seen.
struct occasion {
    uint64_t run;
    uint64_t event;
    struct bucket *bucket;
};

static int compare_occasions(const void *first, const void *second)
{
    const struct occasion *a = first, *b = second;
    if (a->run != b->run)
        return a->run < b->run ? -1 : 1;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a->bucket > b->bucket) - (a->bucket < b->bucket);
}

// Sorted, and each once. Simulation numbers every run 1, which tells nothing.
static struct occasion *list_occasions(struct bucket_list *list, bool by_event, size_t *count)
{
    struct occasion *all = NULL;
    size_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->buckets[i].sighting_count; j++) {
            const struct sighting *sighting = &list->buckets[i].sightings[j];
            if (sighting->run > 1 && (sighting->event || !by_event))
                *APPEND(all, total) = (struct occasion){
                    sighting->run, by_event ? sighting->event : 0, &list->buckets[i]};
        }
    if (total)
        qsort(all, total, sizeof *all, compare_occasions);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (!*count || compare_occasions(&all[*count - 1], &all[i]))
            all[(*count)++] = all[i];
    return all;
}

// A run has many faults, so it links only echoes to what may have caused them.
static void link_occasions(struct bucket_list *list, enum link_reason reason)
{
    size_t count;
    struct occasion *all = list_occasions(list, reason == LINK_SAME_INPUT, &count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1;
             j < count && all[j].run == all[i].run && all[j].event == all[i].event; j++)
            if (reason == LINK_SAME_INPUT || all[i].bucket->unlocated != all[j].bucket->unlocated)
                link_buckets(all[i].bucket, all[j].bucket, reason);
    free(all);
}

static bool names_suspect(const struct bucket *bucket, const struct bucket *suspect)
{
    for (size_t i = 0; suspect->finding.severity != SEVERITY_NOTE && i < bucket->sighting_count;
         i++) {
        const char *named = bucket->sightings[i].suspect;
        if (named && strcmp(named, suspect->finding.signature) == 0)
            return true;
    }
    return false;
}

static void link_pair(struct bucket *a, struct bucket *b)
{
    const struct finding *first = &a->finding, *second = &b->finding;
    if (names_suspect(a, b) || names_suspect(b, a))
        link_buckets(a, b, LINK_SUSPECT);
    else if (first->kernel && second->kernel && strcmp(first->kernel, second->kernel) == 0)
        link_buckets(a, b, LINK_SAME_FUNCTION);
    else if (!(first->kernel && second->kernel) && first->kind != KIND_SEGFAULT &&
             gathering_same_message(first, second))
        link_buckets(a, b, LINK_SAME_MESSAGE);
}

// The name of a stored input follows from its bytes.
static bool share_a_case(const struct bucket *a, const struct bucket *b)
{
    for (size_t i = 0; i < a->sources.count; i++)
        for (size_t j = 0; text_ends_with(a->sources.paths[i], ".case") && j < b->sources.count;
             j++)
            if (strcmp(path_name(a->sources.paths[i]), path_name(b->sources.paths[j])) == 0)
                return true;
    return false;
}

static bool is_proved_by(const struct bucket *warning, const struct bucket *failure)
{
    return proof_strength(&warning->proof) &&
           strcmp(warning->proof.failure.signature, failure->finding.signature) == 0;
}

static void link_by_campaigns(struct bucket *a, struct bucket *b)
{
    enum link_reason one = lead_reason(a, b->finding.signature);
    enum link_reason other = lead_reason(b, a->finding.signature);
    if (is_proved_by(a, b) || is_proved_by(b, a))
        link_buckets(a, b, LINK_PROOF);
    else if (a->engine && b->engine && share_a_case(a, b))
        link_buckets(a, b, LINK_SAME_INPUT);
    else if (MIN(one, other) != LINK_REASON_COUNT)
        link_buckets(a, b, MIN(one, other));
}

static bool is_from_outside(const struct bucket *bucket)
{
    return bucket->sighting_count || bucket->replayed;
}

void links_find(struct bucket_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = i + 1; j < list->count; j++)
            if (list->buckets[i].engine || list->buckets[j].engine)
                link_by_campaigns(&list->buckets[i], &list->buckets[j]);
    link_occasions(list, LINK_SAME_INPUT);
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = i + 1; j < list->count; j++)
            if (is_from_outside(&list->buckets[i]) || is_from_outside(&list->buckets[j]))
                link_pair(&list->buckets[i], &list->buckets[j]);
    link_occasions(list, LINK_SAME_RUN);
}
