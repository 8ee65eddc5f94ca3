#include "triage/history.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/document.h"

#include <inttypes.h>
#include <stdlib.h>

#define HISTORY_FILE "history.json"

// A reach is known to one part in this many, so a smaller change says nothing.
#define RESOLUTION 32

bool history_read(const char *worker_folder, struct history *history, struct error *error)
{
    char *path = path_join(worker_folder, HISTORY_FILE);
    json_t *json;
    bool done = document_read_path(path, &json, error);
    if (json_get_count(json, "version") > HISTORY_VERSION)
        done = fail_unsupported(error, "%s: made by a later version of Quench", path);
    *history = (struct history){.samples = json_array(), .headroom = json_object()};
    json_array_extend(history->samples, json_object_get(json, "samples"));
    json_object_update(history->headroom, json_object_get(json, "headroom"));
    json_decref(json);
    free(path);
    return done;
}

bool history_write(const char *worker_folder, struct history *history, struct error *error)
{
    if (!history->changed)
        return true;
    char *path = path_join(worker_folder, HISTORY_FILE);
    json_t *json = json_pack("{si sO sO}", "version", HISTORY_VERSION, "samples", history->samples,
                             "headroom", history->headroom);
    history->changed = !json_write(json, path, error);
    json_decref(json);
    free(path);
    return !history->changed;
}

bool history_remove(const char *worker_folder, struct error *error)
{
    char *path = path_join(worker_folder, HISTORY_FILE);
    bool done = file_remove(path, error);
    free(path);
    return done;
}

static double sample_value(const json_t *samples, size_t index, size_t column)
{
    return json_number_value(json_array_get(json_array_get(samples, index), column));
}

// By time and not by position, or the early hours would lose half at each turn.
static void thin(json_t *samples)
{
    size_t count = json_array_size(samples);
    double spacing = 2 * sample_value(samples, count - 1, 0) / HISTORY_SAMPLES;
    for (size_t i = count - 2; i > 0; i--)
        if (sample_value(samples, i + 1, 0) - sample_value(samples, i, 0) <= spacing)
            json_array_remove(samples, i);
}

static json_t *sample_of(const struct progress *progress)
{
    return json_pack("[fII]", progress->seconds, (json_int_t)progress->executions,
                     (json_int_t)progress->edges);
}

void history_add_sample(struct history *history, const struct progress *progress)
{
    size_t count = json_array_size(history->samples);
    if ((double)progress->edges <= sample_value(history->samples, count - 1, 2))
        return;
    json_array_append_new(history->samples, sample_of(progress));
    history->changed = true;
    if (count >= HISTORY_SAMPLES)
        thin(history->samples);
}

// True if that changed the record.
static bool widen(json_t *record, uint64_t least, uint64_t most, bool resized)
{
    bool lower = least < json_get_count(record, "least");
    bool higher = most > json_get_count(record, "reached");
    bool newly_resized = resized && !json_is_true(json_object_get(record, "resized"));
    if (lower)
        json_object_set_new(record, "least", json_integer((json_int_t)least));
    if (higher)
        json_object_set_new(record, "reached", json_integer((json_int_t)most));
    if (newly_resized)
        json_object_set_new(record, "resized", json_true());
    return lower || higher || newly_resized;
}

// The target may have written anything there.
static json_t *label_to_json(const char *label, size_t capacity)
{
    char *text = text_format("%.*s", (int)capacity, label);
    json_t *json = json_text(*text ? text : NULL);
    free(text);
    return json;
}

static json_t *gauge_to_json(const struct gauge *gauge)
{
    return json_pack("{so so sI so sI sI sI sb}", "kernel",
                     label_to_json(gauge->function, sizeof gauge->function), "file",
                     label_to_json(gauge->file, sizeof gauge->file), "line",
                     (json_int_t)gauge->line, "statement",
                     label_to_json(gauge->statement, sizeof gauge->statement), "least",
                     (json_int_t)gauge->least, "reached", (json_int_t)gauge->most, "size",
                     (json_int_t)gauge->size, "resized", gauge->resized);
}

void history_add_gauges(struct history *history, const struct gauge table[GAUGE_SLOTS])
{
    for (const struct gauge *gauge = table; gauge < table + GAUGE_SLOTS; gauge++) {
        if (!gauge->key)
            continue;
        char name[17];
        snprintf(name, sizeof name, "%016" PRIx64, (uint64_t)gauge->key);
        json_t *record = json_object_get(history->headroom, name);
        if (!record)
            json_object_set_new(history->headroom, name, gauge_to_json(gauge));
        history->changed |=
            !record || widen(record, gauge->least, gauge->most,
                             gauge->resized || gauge->size != json_get_count(record, "size"));
    }
}

void history_free(struct history *history)
{
    json_decref(history->samples);
    json_decref(history->headroom);
    *history = (struct history){0};
}

static void merge_headroom(json_t *all, json_t *more)
{
    const char *name;
    json_t *record;
    json_object_foreach (more, name, record) {
        json_t *known = json_object_get(all, name);
        if (known)
            widen(known, json_get_count(record, "least"), json_get_count(record, "reached"),
                  json_is_true(json_object_get(record, "resized")) ||
                      json_get_count(record, "size") != json_get_count(known, "size"));
        else
            json_object_set(all, name, record);
    }
}

// A buffer whose size follows the input, or whose use does not, is not one that an input can fill.
static bool can_fill(const json_t *record)
{
    uint64_t size = json_get_count(record, "size"), reached = json_get_count(record, "reached");
    return !json_is_true(json_object_get(record, "resized")) && reached <= size &&
           reached > json_get_count(record, "least") + size / RESOLUTION;
}

static int compare_shares(const json_t *a, const json_t *b, const char *key)
{
    double left = (double)json_get_count(a, key) * (double)json_get_count(b, "size");
    double right = (double)json_get_count(b, key) * (double)json_get_count(a, "size");
    return (left > right) - (left < right);
}

static int compare_fullness(const void *first, const void *second)
{
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    return compare_shares(b, a, "reached") ?: compare_shares(a, b, "least");
}

// The accesses of one function to buffers of one size count as one.
static json_t *rank_headroom(json_t *all)
{
    json_t **records = NULL, *record, *ranked = json_array(), *seen = json_object();
    size_t count = 0;
    const char *name;
    json_object_foreach (all, name, record)
        if (can_fill(record))
            *APPEND(records, count) = record;
    if (count)
        qsort(records, count, sizeof(json_t *), compare_fullness);
    for (size_t i = 0; i < count; i++) {
        char *key = text_format("%s %" PRIu64, json_get_text(records[i], "kernel") ?: "",
                                json_get_count(records[i], "size"));
        json_object_del(records[i], "resized");
        if (!json_object_get(seen, key))
            json_array_append(ranked, records[i]);
        json_object_set_new(seen, key, json_true());
        free(key);
    }
    json_decref(seen);
    free(records);
    return ranked;
}

bool history_gather(const struct store *store, json_t *campaign, struct error *error)
{
    struct path_list workers = {0};
    json_t *coverage = json_array(), *headroom = json_object();
    bool done = store_list_workers(store, &workers, error);
    for (size_t i = 0; done && i < workers.count; i++) {
        struct history history;
        struct progress progress;
        done = history_read(workers.paths[i], &history, error) &&
               progress_read(workers.paths[i], &progress, error);
        if (done && json_array_size(history.samples)) {
            json_array_append_new(history.samples, sample_of(&progress));
            json_array_append_new(coverage, json_pack("{so sO}", "worker",
                                                      store_worker_title(store, workers.paths[i]),
                                                      "samples", history.samples));
        }
        merge_headroom(headroom, history.headroom);
        history_free(&history);
    }
    json_object_set_new(campaign, "coverage", coverage);
    json_object_set_new(campaign, "headroom", rank_headroom(headroom));
    json_decref(headroom);
    path_list_free(&workers);
    return done;
}
