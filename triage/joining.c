#include "triage/joining.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/guilty.h"
#include "triage/links.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct process_key {
    char text[48];
};

static struct process_key key_of(uint64_t run, uint64_t pid)
{
    struct process_key key;
    snprintf(key.text, sizeof key.text, "%" PRIu64 " %" PRIu64, run, pid);
    return key;
}

static json_t *index_by_process(const json_t *all)
{
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *process = json_object_get(json_array_get(all, i), "process");
        struct process_key key =
            key_of(json_get_count(process, "run"), json_get_count(process, "pid"));
        json_append_to(index, key.text, json_array_get(all, i));
    }
    return index;
}

// One of them may have its domain.
static bool same_host(const char *a, const char *b)
{
    size_t length = MIN(strlen(a), strlen(b));
    return strncasecmp(a, b, length) == 0 && strchr(".", a[length]) && strchr(".", b[length]);
}

static const char *host_of(const json_t *guilty)
{
    return json_get_text(json_object_get(guilty, "process"), "host") ?: "";
}

// None if the log names no host, and its run has that process id on several.
static json_t *events_of(const json_t *index, const struct sighting *log)
{
    const json_t *candidates = json_object_get(index, key_of(log->run, log->pid).text);
    json_t *events = json_array();
    for (size_t i = 0; log->run && log->pid && i < json_array_size(candidates); i++) {
        json_t *guilty = json_array_get(candidates, i);
        if (same_host(host_of(guilty), log->host ?: host_of(json_array_get(candidates, 0)))) {
            json_array_append(events, guilty);
        } else if (!log->host) {
            json_array_clear(events);
            break;
        }
    }
    return events;
}

static bool has_signature(const json_t *guilty, const struct bucket *bucket)
{
    return strcmp(json_get_text(guilty, "signature"), bucket->finding.signature) == 0;
}

// By the log's own fault, then by the event that it names; or else the first that the job met.
static json_t *choose(const json_t *events, const struct bucket *bucket, const struct sighting *log)
{
    json_t *best = NULL;
    int best_rank = -1;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *guilty = json_array_get(events, i);
        int rank = 2 * has_signature(guilty, bucket) +
                   (log->event && log->event == json_get_count(guilty, "event"));
        if (rank > best_rank) {
            best = guilty;
            best_rank = rank;
        }
    }
    return best;
}

static void move_log(struct bucket *to, struct bucket *from, size_t index)
{
    struct sighting log = from->sightings[index];
    from->sighting_count--;
    memmove(from->sightings + index, from->sightings + index + 1,
            (from->sighting_count - index) * sizeof log);
    from->count--;
    struct path_list rest = {0};
    for (size_t i = 0; i < from->sources.count; i++)
        if (strcmp(from->sources.paths[i], log.source) != 0)
            path_list_add(&rest, "%s", from->sources.paths[i]);
    path_list_free(&from->sources);
    from->sources = rest;

    *APPEND(to->sightings, to->sighting_count) = log;
    path_list_add(&to->sources, "%s", log.source);
    to->count++;
}

// True if the log has left the bucket.
static bool join(struct bucket_list *list, struct bucket *bucket, size_t index, json_t *guilty)
{
    struct sighting *log = &bucket->sightings[index];
    struct bucket *replayed = bucket_list_find(list, json_get_text(guilty, "signature"));
    bool agrees = replayed == bucket || bucket->unlocated;
    if (!json_get_text(guilty, "log") || (agrees && guilty_is_disputed(guilty)))
        json_object_update_new(guilty,
                               json_pack("{so so}", "log", json_text(log->source), "log_signature",
                                         json_text(agrees ? NULL : bucket->finding.signature)));
    if (!agrees) {
        link_buckets(bucket, replayed, LINK_SAME_PROCESS);
        return false;
    }
    log->input = text_copy(json_get_text(guilty, "input"));
    if (replayed != bucket)
        move_log(replayed, bucket, index);
    return replayed != bucket;
}

static void join_logs(struct bucket_list *list, struct bucket *bucket, const json_t *index)
{
    for (size_t i = 0; i < bucket->sighting_count;) {
        const struct sighting *log = &bucket->sightings[i];
        json_t *events = events_of(index, log), *guilty = choose(events, bucket, log);
        i += log->input || !guilty || !join(list, bucket, i, guilty);
        json_decref(events);
    }
}

static void count_crashes(struct bucket *bucket)
{
    json_t *crashes = json_object(), *logged = json_object();
    for (size_t i = 0; i < json_array_size(bucket->guilty); i++) {
        const json_t *guilty = json_array_get(bucket->guilty, i);
        char *crash = guilty_crash_name(guilty);
        json_object_set_new(crashes, crash, json_true());
        if (json_get_text(guilty, "log") && !guilty_is_disputed(guilty))
            json_object_set_new(logged, crash, json_true());
        free(crash);
    }
    bucket->count += json_object_size(crashes) - json_object_size(logged);
    json_decref(crashes);
    json_decref(logged);
}

void joining_run(const json_t *guilty, struct bucket_list *list)
{
    json_t *index = index_by_process(guilty);
    for (size_t i = 0; i < list->count; i++)
        join_logs(list, &list->buckets[i], index);
    json_decref(index);
    for (size_t i = 0; i < list->count; i++) {
        count_crashes(&list->buckets[i]);
        if (list->buckets[i].unlocated && !list->buckets[i].count)
            bucket_free(&list->buckets[i]);
    }
}
