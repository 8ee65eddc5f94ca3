// The buckets in a campaign's folder, with their reproducers, proofs and explanations.
#include "triage/store.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/document.h"
#include "triage/leads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUCKET_FILE "bucket.json"
#define EXPLANATIONS_FOLDER "explanations"

// Within a home: workers/NAME/buckets/ID/FILE.
#define REPRODUCER_DEPTH 5

static char *text_or_unknown(const json_t *json, const char *key)
{
    return text_copy(json_get_text(json, key) ? json_get_text(json, key) : "unknown");
}

// It has the name of the reproducer's folder, which tells a warning from its proof.
static char *explanation_name(const struct bucket *bucket)
{
    char *folder = path_folder(bucket->finding.input);
    char *name = text_format(EXPLANATIONS_FOLDER "/%s.json", path_name(folder));
    free(folder);
    return name;
}

// That of the store's own home comes first, and then that of the home which has the reproducer.
static bool read_explanation(const struct store *store, struct bucket *bucket, struct error *error)
{
    char *name = explanation_name(bucket);
    json_t *json;
    bool done = document_read(store->home, name, &json, error);
    if (done && !store_owns(store, bucket->finding.input) &&
        strcmp(json_get_text(json, "reproducer") ?: "", path_name(bucket->finding.input)) != 0) {
        char *home = text_copy(bucket->finding.input);
        for (int level = 0; level < REPRODUCER_DEPTH; level++)
            *strrchr(home, '/') = 0;
        json_decref(json);
        done = document_read(home, name, &json, error);
        free(home);
    }
    const char *reproducer = json_get_text(json, "reproducer");
    bucket->explanation = explanation_from_json(json);
    bucket->explanation.outdated =
        reproducer && strcmp(reproducer, path_name(bucket->finding.input)) != 0;
    json_decref(json);
    free(name);
    return done;
}

bool store_add_explanation(const struct store *store, const struct bucket *bucket,
                           const struct explanation *explanation, struct error *error)
{
    char *folder = path_join(store->home, EXPLANATIONS_FOLDER), *name = explanation_name(bucket);
    json_t *json = explanation_to_json(explanation);
    json_object_set_new(json, "reproducer", json_text(path_name(bucket->finding.input)));
    bool done = file_make_folder(folder, error) &&
                document_write(store->home, name, json_incref(json), error);
    json_decref(json);
    free(name);
    free(folder);
    return done;
}

bool store_read_bucket(const struct store *store, const char *folder, struct bucket_list *list,
                       struct error *error)
{
    json_t *json;
    struct bucket bucket = {0};
    char *path = path_join(folder, BUCKET_FILE);
    bool was_there = file_exists(path), read = document_read_path(path, &json, error);
    if (read && !json && was_there && file_exists(path))
        path_list_add(&list->damaged, "%s", path);
    free(path);
    if (!json)
        return read;
    if (!finding_from_json(json_object_get(json, "finding"), &bucket.finding, error) ||
        !proof_from_json(json_object_get(json, "proof"), &bucket.proof, error)) {
        finding_free(&bucket.finding);
        json_decref(json);
        return fail_within(error, "%s/" BUCKET_FILE, folder);
    }
    bucket.count = json_get_count(json, "count");
    bucket.trials = json_get_count(json, "trials");
    bucket.engine = text_or_unknown(json, "engine");
    bucket.found_at = text_or_unknown(json, "found_at");
    bucket.seen_at = text_copy(json_get_text(json, "seen_at"));
    bucket.found_after = json_number_value(json_object_get(json, "found_after"));
    bucket.promoted_after = bucket.found_after;

    bool done = reproducers_list(folder, json, &bucket.sources, error);
    free(bucket.finding.input);
    bucket.finding.input = bucket.sources.count ? text_copy(bucket.sources.paths[0]) : NULL;
    if (bucket.finding.input) {
        bucket.reproducer_size = file_size(bucket.finding.input);
        bucket.replay_command =
            target_replay_command(&store->target, bucket.finding.input, bucket.finding.kind);
        done = done && read_explanation(store, &bucket, error);
        const char *minimised = json_get_text(json, "minimised");
        if (minimised && strcmp(minimised, path_name(bucket.finding.input)) == 0)
            bucket.minimal = json_incref(json_object_get(json, "minimal"));
        bucket.reproduction = reproduction_of(json, bucket.finding.input);
    }
    for (size_t i = 0; !bucket.untried && i < bucket.sources.count; i++) {
        const char *source = bucket.sources.paths[i];
        if (reproduction_of(json, source) == REPRODUCTION_UNTRIED && store_owns(store, source))
            bucket.untried = text_copy(source);
    }
    json_decref(json);
    bucket_list_add(list, &bucket);
    return done;
}

bool store_read_buckets(const struct store *store, struct bucket_list *list, struct error *error)
{
    struct path_list homes = {0}, workers = {0}, folders = {0};
    bool done =
        store_list_homes(store, &homes, error) && store_list_workers(store, &workers, error);
    for (size_t i = 0; done && i < workers.count; i++)
        done = file_list_within(workers.paths[i], BUCKETS_FOLDER, &folders, error);
    for (size_t i = 0; done && i < folders.count; i++)
        done = store_read_bucket(store, folders.paths[i], list, error);
    for (size_t i = 0; done && i < homes.count; i++)
        done = leads_read(homes.paths[i], list, error);
    path_list_free(&homes);
    path_list_free(&workers);
    path_list_free(&folders);
    return done;
}

static json_t *first_sighting(const char *engine, double seconds)
{
    return json_pack("{ss so so sf}", "engine", engine, "found_at", json_now(), "seen_at",
                     json_now(), "found_after", seconds);
}

// Each severity and each strength of proof has a folder, so that a reproducer shows what it claims.
static char *bucket_folder(const char *worker_folder, const struct finding *finding,
                           enum strength strength)
{
    static const char *const by_severity[SEVERITY_COUNT] = {"", ".warning", ".note"};
    static const char *const by_strength[] = {
        [PROVED_BY_MISMATCH] = ".mismatch", [PROVED_BY_FAULT] = ".fault"};
    return text_format("%s/" BUCKETS_FOLDER "/%s%s", worker_folder,
                       signature_id(finding->signature).text,
                       strength ? by_strength[strength] : by_severity[finding->severity]);
}

static void add_to_member(json_t *json, const char *key, uint64_t more)
{
    uint64_t sum = json_get_count(json, key) + more;
    json_object_set_new(json, key, json_integer((json_int_t)sum));
}

bool store_would_lead(const char *worker_folder, const struct finding *finding,
                      const struct input *input)
{
    char *folder = bucket_folder(worker_folder, finding, UNPROVED);
    json_t *json;
    bool leads = !document_read(folder, BUCKET_FILE, &json, &(struct error){0}) ||
                 reproducers_would_lead(folder, json, input);
    json_decref(json);
    free(folder);
    return leads;
}

bool store_add_crash(const char *worker_folder, const struct finding *finding,
                     const struct input *input, const char *engine, double seconds,
                     struct error *error)
{
    char *folder = bucket_folder(worker_folder, finding, UNPROVED);
    char *path = path_join(folder, store_case_name(input).text);
    json_t *json = NULL;
    bool leads,
        done = file_make_folder(folder, error) && document_read(folder, BUCKET_FILE, &json, error);
    if (done && !(json && file_exists(path)) &&
        (done = reproducers_offer(folder, json, input, &leads, error))) {
        if (!json)
            json = first_sighting(engine, seconds);
        if (leads || !json_object_get(json, "finding"))
            json_object_set_new(json, "finding", finding_to_json(finding));
        add_to_member(json, "count", 1);
        json_object_set_new(json, "seen_at", json_now());
        done = document_write(folder, BUCKET_FILE, json_incref(json), error);
    }
    json_decref(json);
    free(path);
    free(folder);
    return done;
}

bool store_add_counts(const char *worker_folder, const struct finding *finding, uint64_t inputs,
                      uint64_t trials, const char *engine, double seconds, struct error *error)
{
    char *folder = bucket_folder(worker_folder, finding, UNPROVED);
    json_t *json = NULL;
    bool done = file_make_folder(folder, error) && document_read(folder, BUCKET_FILE, &json, error);
    if (done && !json) {
        json = first_sighting(engine, seconds);
        json_object_set_new(json, "finding", finding_to_json(finding));
    }
    add_to_member(json, "count", inputs);
    if (inputs)
        json_object_set_new(json, "seen_at", json_now());
    add_to_member(json, "trials", trials);
    done = done && document_write(folder, BUCKET_FILE, json, error);
    free(folder);
    return done;
}

bool store_add_proof(const char *worker_folder, const struct finding *finding,
                     const struct proof *proof, const struct input *input, const char *engine,
                     double seconds, struct error *error)
{
    char *folder = bucket_folder(worker_folder, finding, proof_strength(proof));
    char *path = path_join(folder, store_case_name(input).text);
    json_t *json = first_sighting(engine, seconds);
    json_object_set_new(json, "finding", finding_to_json(finding));
    json_object_set_new(json, "proof", proof_to_json(proof));
    bool done = file_make_folder(folder, error) && input_write(path, input, error) &&
                document_write(folder, BUCKET_FILE, json_incref(json), error) &&
                reproducers_remove_others(folder, path, error);
    json_decref(json);
    free(path);
    free(folder);
    return done;
}

// Until the last step is done, the folder still has the reproducer that it had.
bool store_add_minimal(const char *worker_folder, const struct bucket *bucket,
                       const struct input *input, struct error *error)
{
    char *folder = bucket_folder(worker_folder, &bucket->finding, proof_strength(&bucket->proof));
    char *path = path_join(folder, store_case_name(input).text);
    json_t *earlier = NULL, *json = first_sighting(bucket->engine, bucket->found_after);
    bool done =
        file_make_folder(folder, error) && document_read(folder, BUCKET_FILE, &earlier, error);
    json_object_update(json, earlier);
    json_object_update_new(json,
                           json_pack("{so so ss sO}", "finding", finding_to_json(&bucket->finding),
                                     "proof", proof_to_json(&bucket->proof), "minimised",
                                     path_name(path), "minimal", bucket->minimal));
    reproduction_note(json, path, true);
    done = done && input_write(path, input, error) &&
           document_write(folder, BUCKET_FILE, json_incref(json), error) &&
           reproducers_remove_others(folder, path, error);
    json_decref(earlier);
    json_decref(json);
    free(path);
    free(folder);
    return done;
}

// A worker may have dropped the input for a smaller one while it ran.
bool store_add_replay(const char *path, const struct input *input, const struct finding *seen,
                      struct error *error)
{
    char *folder = path_folder(path);
    json_t *json;
    bool done = document_read(folder, BUCKET_FILE, &json, error);
    if (done && json) {
        reproduction_note(json, path, seen);
        if (seen)
            json_object_set_new(json, "finding", finding_to_json(seen));
        done = (!seen || file_exists(path) || input_write(path, input, error)) &&
               document_write(folder, BUCKET_FILE, json_incref(json), error);
    }
    json_decref(json);
    free(folder);
    return done;
}

static bool move_if_there(const char *from, const char *to, const char *name, const char *ending,
                          struct error *error)
{
    char *old = text_format("%s/%s%s", from, name, ending);
    char *new = text_format("%s/%s%s", to, name, ending);
    bool done = file_make_folder(to, error) && (rename(old, new) == 0 || errno == ENOENT ||
                                                fail_errno(error, "%s: cannot move", old));
    free(new);
    free(old);
    return done;
}

bool store_retire(const char *attic, const char *folder, const char *name, struct error *error)
{
    const char *id = path_name(folder);
    char *buckets = path_folder(folder), *worker = path_folder(buckets);
    char *place = text_format("%s/%s/%s", attic, path_name(worker), name ? id : "");
    bool done = name ? move_if_there(folder, place, name, "", error) &&
                           move_if_there(folder, place, name, ENVIRONMENT_ENDING, error)
                     : move_if_there(buckets, place, id, "", error);
    free(place);
    free(worker);
    free(buckets);
    return done;
}

bool store_forget_explanations(const struct store *store, struct error *error)
{
    char *folder = path_join(store->home, EXPLANATIONS_FOLDER);
    bool done = file_remove(folder, error);
    free(folder);
    return done;
}
