#include "triage/briefing.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/census.h"
#include "triage/coincidences.h"
#include "triage/guilty.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// How much of each list is shown. The JSON has all.
#define CLASSES_SHOWN 4
#define LOGS_SHOWN 3
#define FRAMES_SHOWN 5
#define COINCIDENCES_SHOWN 10
#define TITLE_WIDTH 88

static void tell_rest(struct buffer *text, const char *before, size_t count, size_t shown,
                      const char *after)
{
    if (count > shown)
        buffer_print(text, "%sand %zu more%s", before, count - shown, after);
}

static void describe_totals(const struct triage *triage, struct buffer *text)
{
    size_t logs[2] = {0}, buckets[2] = {0};
    for (size_t i = 0; i < triage->buckets.count; i++) {
        const struct bucket *bucket = &triage->buckets.buckets[i];
        logs[bucket->unlocated] += bucket->sighting_count;
        buckets[bucket->unlocated] += bucket->sighting_count > 0;
    }
    buffer_print(text, "%zu log%s read: ", COUNTED(triage->logs));
    if (logs[false])
        buffer_print(text, "%zu with a known cause, in %zu bucket%s", logs[false],
                     COUNTED(buckets[false]));
    if (logs[true])
        buffer_print(text, "%s%zu unlocated", logs[false] ? "; " : "", logs[true]);
    size_t rest = triage->logs - logs[false] - logs[true];
    if (rest)
        buffer_print(text, "%s%zu with no crash to report", rest < triage->logs ? "; " : "", rest);
    buffer_print(text, ".\n");
    if (triage->passed_over.count)
        buffer_print(text, "%zu more could not be read, and may hide a crash.\n",
                     triage->passed_over.count);
    if (triage->strays.count)
        buffer_print(text, "Left out as not text: %zu file%s.\n", COUNTED(triage->strays.count));
}

static void describe_joins(const struct bucket_list *list, struct buffer *text)
{
    size_t events = 0, joined = 0, disputed = 0;
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < json_array_size(list->buckets[i].guilty); j++, events++) {
            const json_t *guilty = json_array_get(list->buckets[i].guilty, j);
            joined += json_get_text(guilty, "log") != NULL;
            disputed += guilty_is_disputed(guilty);
        }
    buffer_print(text, "%zu guilty event%s from replay: %zu joined to a log", COUNTED(events),
                 joined);
    if (disputed)
        buffer_print(text, ", which for %zu tells of another fault", disputed);
    buffer_print(text, ".\n");
}

static void describe_row(const struct bucket *bucket, size_t number, struct buffer *text)
{
    const struct finding *finding = &bucket->finding;
    const char *place = finding->kernel ?: bucket_module(bucket);
    char *title = text_format("%s%s%s: %s", finding_kind_names[finding->kind], place ? " in " : "",
                              place ? place : "", finding->assertion ?: finding->statement ?: finding->message ?: "");
    int length = (int)MIN(strcspn(title, "\n"), TITLE_WIDTH);
    while ((title[length] & 0xc0) == 0x80 && length)
        length--;
    buffer_print(text, "%3zu %7" PRIu64 "  %.*s%s\n", number, bucket->count, length, title,
                 title[length] ? "..." : "");
    free(title);
}

static const char *heading_of(const struct bucket *bucket)
{
    if (!bucket->sighting_count)
        return bucket->engine ? "found by campaigns alone" : "found by replay alone";
    return bucket->unlocated ? "unlocated: these logs do not show where the fault is"
                             : "first cause";
}

static void describe_table(const struct bucket_list *list, struct buffer *text)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *heading = heading_of(&list->buckets[i]);
        if (!i || strcmp(heading, heading_of(&list->buckets[i - 1])) != 0)
            buffer_print(text, "\n%3s %7s  %s\n", "#", "count", heading);
        describe_row(&list->buckets[i], i + 1, text);
    }
}

static void describe_coincidences(const struct bucket_list *list, struct buffer *text)
{
    struct coincidences found = coincidences_find(list);
    if (found.count)
        buffer_print(text,
                     "\nThese share a node and a moment, so suspect the node before the input:\n");
    for (size_t i = 0; i < MIN(found.count, COINCIDENCES_SHOWN); i++) {
        const struct coincidence *group = &found.all[i];
        const struct sighting *first = group->witnesses->sighting;
        buffer_print(text, "    %s at %s: %zu crashes, in", first->host, first->time, group->count);
        for (size_t number = 0; number < list->count; number++) {
            bool has = false;
            for (size_t j = 0; j < group->count; j++)
                has |= group->witnesses[j].bucket == &list->buckets[number];
            if (has)
                buffer_print(text, " #%zu", number + 1);
        }
        buffer_print(text, "\n");
    }
    tell_rest(text, "    ", found.count, COINCIDENCES_SHOWN, "\n");
    coincidences_free(&found);
}

static void describe_census(const struct bucket *bucket, enum census_key key, const char *label,
                            struct buffer *text)
{
    struct census census = census_take(bucket, key);
    bool own_lines = key == CENSUS_CLUE || key == CENSUS_RUN_AND_RELEASE;
    const char *separator = own_lines ? "\n                " : ", ";
    for (size_t i = 0; i < MIN(census.count, CLASSES_SHOWN); i++) {
        const struct census_class *class = &census.classes[i];
        if (i == 0)
            buffer_print(text, "    %-12s", label);
        buffer_print(text, "%s%s", i ? separator : "",
                     key == CENSUS_CLUE ? class->first->clue : class->name);
        if (class->count < bucket->sighting_count)
            buffer_print(text, " (%zu)", class->count);
    }
    tell_rest(text, separator, census.count, CLASSES_SHOWN, "");
    buffer_print(text, "%s", census.count ? "\n" : "");
    census_free(&census);
}

static void describe_times(const struct bucket *bucket, struct buffer *text)
{
    const char *first = NULL, *last = NULL;
    for (size_t i = 0; i < bucket->sighting_count; i++) {
        const char *time = bucket->sightings[i].time;
        first = time && (!first || strcmp(time, first) < 0) ? time : first;
        last = time && (!last || strcmp(time, last) > 0) ? time : last;
    }
    if (first && last && strcmp(first, last) != 0)
        buffer_print(text, "    %-12s%s to %s\n", "time", first, last);
    else if (first)
        buffer_print(text, "    %-12s%s\n", "time", first);
}

static void describe_stack(const struct stack *stack, struct buffer *text)
{
    size_t shown = 0;
    for (size_t i = 0; i < stack->count && shown < FRAMES_SHOWN; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame->own)
            continue;
        buffer_print(text, "    %-12s%s", shown++ ? "" : "stack", frame->function);
        if (frame->file && frame->line)
            buffer_print(text, " at %s:%u", path_name(frame->file), frame->line);
        buffer_print(text, "\n");
    }
}

static void describe_logs(const struct bucket *bucket, struct buffer *text)
{
    for (size_t i = 0; i < MIN(bucket->sighting_count, LOGS_SHOWN); i++) {
        const struct sighting *sighting = &bucket->sightings[i];
        buffer_print(text, "    %-12s%s:%" PRIu64, i ? "" : "logs", sighting->source,
                     sighting->line);
        if (sighting->event)
            buffer_print(text, ", event %" PRIu64 ":%" PRIu64 ":%" PRIu64, sighting->run,
                         sighting->lumi, sighting->event);
        if (strcmp(sighting->signature, bucket->finding.signature) != 0)
            buffer_print(text, sighting->input ? " (tells less than the replay of its file)"
                                               : " (tells less, and fits no other bucket)");
        buffer_print(text, "\n");
    }
    tell_rest(text, "                ", bucket->sighting_count, LOGS_SHOWN, "\n");
}

// Those whose logs disagree are listed apart, so that they are never hidden among the rest.
static void describe_guilty(const struct bucket *bucket, bool disputed, struct buffer *text)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(bucket->guilty); i++) {
        const json_t *guilty = json_array_get(bucket->guilty, i);
        if (guilty_is_disputed(guilty) != disputed || count++ >= LOGS_SHOWN)
            continue;
        buffer_print(text, "    %-12s", count > 1 ? "" : disputed ? "disputed" : "guilty");
        guilty_describe(guilty, text);
        if (json_get_text(guilty, "log"))
            buffer_print(text, "%18sits log is %s%s%s\n", "", json_get_text(guilty, "log"),
                         disputed ? ", which tells of " : "",
                         json_get_text(guilty, "log_signature") ?: "");
    }
    tell_rest(text, "                ", count, LOGS_SHOWN, "\n");
}

static void describe_suspect(const struct bucket *bucket, struct buffer *text)
{
    for (size_t i = 0; i < bucket->sighting_count; i++)
        if (bucket->sightings[i].suspect) {
            buffer_print(text, "    %-12s%s\n", "suspect", bucket->sightings[i].suspect);
            return;
        }
}

static void describe_bucket(const struct bucket_list *list, size_t index, struct buffer *text)
{
    const struct bucket *bucket = &list->buckets[index];
    buffer_print(text, "\n%zu. ", index + 1);
    bucket_describe(bucket, text);
    if (bucket->unlocated) {
        describe_census(bucket, CENSUS_RUN_AND_RELEASE, "unlocated", text);
    } else {
        describe_stack(&bucket->stack, text);
        describe_census(bucket, CENSUS_BLAMED_MODULE, "module", text);
        describe_census(bucket, CENSUS_RUN, "run", text);
        describe_census(bucket, CENSUS_RELEASE, "release", text);
    }
    describe_census(bucket, CENSUS_BYSTANDER, "surfaced in", text);
    describe_census(bucket, CENSUS_HOST, "host", text);
    describe_times(bucket, text);
    describe_census(bucket, CENSUS_CLUE, "clue", text);
    describe_suspect(bucket, text);
    bucket_describe_links(list, bucket, text);
    describe_guilty(bucket, false, text);
    describe_guilty(bucket, true, text);
    describe_logs(bucket, text);
}

void briefing_print(const struct triage *triage, FILE *stream)
{
    const struct bucket_list *list = &triage->buckets;
    if (!triage->logs && !(triage->replays.count && list->count)) {
        bucket_list_print(list, stream);
        return;
    }
    struct buffer text = {0};
    if (triage->logs)
        describe_totals(triage, &text);
    if (triage->replays.count)
        describe_joins(list, &text);
    describe_table(list, &text);
    describe_coincidences(list, &text);
    for (size_t i = 0; i < list->count; i++)
        describe_bucket(list, i, &text);
    text_print(stream, "%s", buffer_text(&text));
    buffer_free(&text);
}
