#include "triage/bucket.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "core/units.h"
#include "corpus/description.h"
#include "triage/census.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LINKS_SHOWN 5

#define X(symbol, name, words) name,
const char *const link_reason_names[LINK_REASON_COUNT] = {LINK_REASONS(X)};
#undef X

void bucket_free(struct bucket *bucket)
{
    finding_free(&bucket->finding);
    proof_free(&bucket->proof);
    explanation_free(&bucket->explanation);
    path_list_free(&bucket->sources);
    free(bucket->replay_command);
    free(bucket->untried);
    free(bucket->engine);
    free(bucket->found_at);
    free(bucket->seen_at);
    for (size_t i = 0; i < bucket->sighting_count; i++)
        sighting_free(&bucket->sightings[i]);
    free(bucket->sightings);
    stack_free(&bucket->stack);
    for (size_t i = 0; i < bucket->link_count; i++)
        free(bucket->links[i].signature);
    free(bucket->links);
    json_decref(bucket->leads);
    json_decref(bucket->minimal);
    json_decref(bucket->guilty);
    *bucket = (struct bucket){0};
}

static int compare_discovery(const void *first, const void *second)
{
    const struct bucket *a = first, *b = second;
    int order = strcmp(a->found_at, b->found_at);
    if (!order)
        order = (a->found_after > b->found_after) - (a->found_after < b->found_after);
    return order ? order : strcmp(a->finding.signature, b->finding.signature);
}

// Above 0 if the first's reproducers claim more.
static int compare_claims(const struct bucket *a, const struct bucket *b)
{
    if (a->finding.severity != b->finding.severity)
        return (int)b->finding.severity - (int)a->finding.severity;
    return (int)proof_strength(&a->proof) - (int)proof_strength(&b->proof);
}

static bool reproduces_better(const struct bucket *a, const struct bucket *b)
{
    if (compare_claims(a, b))
        return compare_claims(a, b) > 0;
    if (!a->finding.input || !b->finding.input)
        return a->finding.input;
    if (a->reproduction != b->reproduction)
        return a->reproduction > b->reproduction;
    return !a->minimal != !b->minimal ? !b->minimal : a->reproducer_size < b->reproducer_size;
}

static bool has_better_untried(const struct bucket *a, const struct bucket *b)
{
    if (compare_claims(a, b))
        return compare_claims(a, b) > 0;
    return a->untried && (!b->untried || file_size(a->untried) < file_size(b->untried));
}

static void merge(struct bucket *bucket, struct bucket *other)
{
    // Where the same statements also give a warning, the inputs that gave a note show nothing.
    if ((bucket->finding.severity == SEVERITY_NOTE) != (other->finding.severity == SEVERITY_NOTE)) {
        if (bucket->finding.severity == SEVERITY_NOTE)
            SWAP(*bucket, *other);
        bucket_free(other);
        return;
    }
    if (!bucket->leads)
        SWAP(bucket->leads, other->leads);
    json_object_update_missing(bucket->leads, other->leads);
    bucket->trials += other->trials;
    bucket->count += other->count;
    for (size_t i = 0; i < other->sources.count; i++)
        path_list_add(&bucket->sources, "%s", other->sources.paths[i]);
    if (strcmp(other->seen_at ?: "", bucket->seen_at ?: "") > 0)
        SWAP(bucket->seen_at, other->seen_at);
    if (compare_discovery(other, bucket) < 0) {
        SWAP(bucket->engine, other->engine);
        SWAP(bucket->found_at, other->found_at);
        SWAP(bucket->found_after, other->found_after);
    }
    if (has_better_untried(other, bucket))
        SWAP(bucket->untried, other->untried);
    if (reproduces_better(other, bucket)) {
        SWAP(bucket->reproduction, other->reproduction);
        SWAP(bucket->proof, other->proof);
        SWAP(bucket->explanation, other->explanation);
        SWAP(bucket->minimal, other->minimal);
        SWAP(bucket->promoted_after, other->promoted_after);
        SWAP(bucket->finding, other->finding);
        SWAP(bucket->reproducer_size, other->reproducer_size);
        SWAP(bucket->replay_command, other->replay_command);
    }
    bucket_free(other);
}

struct bucket *bucket_list_find(const struct bucket_list *list, const char *signature)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->buckets[i].finding.signature, signature) == 0)
            return &list->buckets[i];
    return NULL;
}

void bucket_list_add(struct bucket_list *list, struct bucket *bucket)
{
    struct bucket *known = bucket_list_find(list, bucket->finding.signature);
    if (known)
        merge(known, bucket);
    else
        *APPEND(list->buckets, list->count) = *bucket;
    *bucket = (struct bucket){0};
    qsort(list->buckets, list->count, sizeof *list->buckets, compare_discovery);
}

bool bucket_list_sift(struct bucket_list *list, struct policy *policy)
{
    size_t kept = 0;
    bool fails = false;
    for (size_t i = 0; i < list->count; i++) {
        if (policy_admit(policy, &list->buckets[i].finding)) {
            fails |= policy_fails(policy, &list->buckets[i].finding);
            list->buckets[kept++] = list->buckets[i];
        } else {
            bucket_free(&list->buckets[i]);
        }
    }
    list->count = kept;
    return fails;
}

bool bucket_is_located(const struct bucket *bucket)
{
    return bucket->sighting_count ? !bucket->unlocated : bucket->finding.kernel != NULL;
}

const char *bucket_module(const struct bucket *bucket)
{
    struct census modules = census_take(bucket, CENSUS_BLAMED_MODULE);
    const char *module = modules.count ? modules.classes[0].first->module : NULL;
    census_free(&modules);
    return module;
}

static json_t *links_to_json(const struct bucket *bucket)
{
    json_t *json = json_array();
    for (size_t i = 0; i < bucket->link_count; i++) {
        const struct link *link = &bucket->links[i];
        json_array_append_new(
            json, json_pack("{ss so ss}", "id", signature_id(link->signature).text, "signature",
                            json_text(link->signature), "reason", link_reason_names[link->reason]));
    }
    return json;
}

static json_t *logs_to_json(const struct bucket *bucket)
{
    json_t *sightings = json_array();
    for (size_t i = 0; i < bucket->sighting_count; i++)
        json_array_append_new(sightings, sighting_to_json(&bucket->sightings[i]));
    return json_pack("{so so so so so}", "module", json_text(bucket_module(bucket)), "sightings",
                     sightings, "stack",
                     json_deep_copy(bucket->finding.stack) ?: stack_to_json(&bucket->stack),
                     "breakdown", census_breakdown(bucket), "related", links_to_json(bucket));
}

static json_t *bucket_to_json(const struct bucket *bucket)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < bucket->sources.count; i++)
        json_array_append_new(sources, json_text(bucket->sources.paths[i]));
    json_t *json = finding_to_json(&bucket->finding);
    json_object_del(json, "input");
    json_object_set(json, "minimal", bucket->minimal ? bucket->minimal : json_null());
    json_object_set_new(json, "reproduces",
                        bucket->reproduction == REPRODUCTION_UNTRIED
                            ? json_null()
                            : json_boolean(bucket->reproduction == REPRODUCTION_SHOWN));
    json_object_set_new(json, "explanation", explanation_to_json(&bucket->explanation));
    json_object_update_new(
        json, json_pack("{ss sb sI so so so so so so}", "id",
                        signature_id(bucket->finding.signature).text, "located",
                        bucket_is_located(bucket), "count", (json_int_t)bucket->count, "sources",
                        sources, "reproducer", json_text(bucket->finding.input), "replay",
                        json_text(bucket->replay_command), "engine", json_text(bucket->engine),
                        "found_at", json_text(bucket->found_at), "found_after",
                        bucket->engine ? json_real(bucket->found_after) : json_null()));
    json_object_update_new(json, logs_to_json(bucket));
    json_object_set_new(json, "guilty", json_incref(bucket->guilty) ?: json_array());
    json_object_update_new(json, json_pack("{sI so so}", "trials", (json_int_t)bucket->trials,
                                           "proof", proof_to_json(&bucket->proof), "promoted_after",
                                           proof_strength(&bucket->proof)
                                               ? json_real(bucket->promoted_after)
                                               : json_null()));
    return json;
}

json_t *bucket_list_to_json(const struct bucket_list *list)
{
    json_t *json = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(json, bucket_to_json(&list->buckets[i]));
    return json;
}

void bucket_describe(const struct bucket *bucket, struct buffer *text)
{
    struct finding finding = bucket->finding;
    finding.input = NULL;
    finding_describe(&finding, text);
    proof_describe(&bucket->proof, text);
    if (bucket->trials && !proof_strength(&bucket->proof))
        buffer_print(text, "    no failure was traced to it in %" PRIu64 " run%s of experiments\n",
                     COUNTED(bucket->trials));
    if (bucket->minimal)
        buffer_print(text, "    minimised%s to\n",
                     json_is_true(json_object_get(bucket->minimal, "complete")) ? "" : " so far");
    description_print(bucket->minimal, "        ", text);
    explanation_describe(&bucket->explanation, text);
    if (bucket->reproduction == REPRODUCTION_FAILED)
        buffer_print(text, "    %s\n", NO_INPUT_REPLAYS);
    if (bucket->engine || bucket->replay_command)
        buffer_print(text, "    replay: %s\n",
                     bucket->replay_command ? bucket->replay_command
                                            : "(its reproducers are gone)");
}

void bucket_describe_links(const struct bucket_list *list, const struct bucket *bucket,
                           struct buffer *text)
{
#define X(symbol, name, words) words,
    static const char *const reasons[] = {LINK_REASONS(X)};
#undef X
    for (size_t i = 0; i < MIN(bucket->link_count, LINKS_SHOWN); i++)
        for (size_t other = 0; other < list->count; other++)
            if (strcmp(list->buckets[other].finding.signature, bucket->links[i].signature) == 0)
                buffer_print(text, "    %-12s%s #%zu\n", i ? "" : "related",
                             reasons[bucket->links[i].reason], other + 1);
    if (bucket->link_count > LINKS_SHOWN)
        buffer_print(text, "%16sand %zu more\n", "", bucket->link_count - LINKS_SHOWN);
}

static void print_details(const struct bucket_list *list, size_t index, FILE *stream)
{
    struct buffer text = {0};
    bucket_describe(&list->buckets[index], &text);
    bucket_describe_links(list, &list->buckets[index], &text);
    text_print(stream, "\n%zu. %s", index + 1, buffer_text(&text));
    buffer_free(&text);
}

void bucket_list_print(const struct bucket_list *list, FILE *stream)
{
    if (!list->count) {
        fputs("No buckets: nothing was found.\n", stream);
        return;
    }
    fprintf(stream, "%3s %-8s %8s %9s  %-10s  %s\n", "#", "severity", "count", "first", "engine",
            "signature");
    for (size_t i = 0; i < list->count; i++) {
        const struct bucket *bucket = &list->buckets[i];
        text_print(stream, "%3zu %-8s %8" PRIu64 " %9s  %-10s  %s%s%s\n", i + 1,
                   severity_names[bucket->finding.severity], bucket->count,
                   clock_text(bucket->found_after).text, bucket->engine, bucket->finding.signature,
                   bucket->finding.weak ? " (weak)" : "",
                   proof_strength(&bucket->proof) ? " (promoted)" : "");
    }
    for (size_t i = 0; i < list->count; i++)
        print_details(list, i, stream);
}

void bucket_list_free(struct bucket_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        bucket_free(&list->buckets[i]);
    free(list->buckets);
    path_list_free(&list->damaged);
    *list = (struct bucket_list){0};
}
