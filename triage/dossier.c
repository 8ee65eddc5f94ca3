#include "triage/dossier.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/coverage/stored.h"
#include "triage/history.h"
#include "triage/source_lines.h"

#include <stdlib.h>
#include <string.h>

// Of each bucket of each campaign.
#define REPRODUCERS_READ 3

// An id becomes the name of a file.
static bool is_id(const char *id)
{
    size_t length = sizeof(struct signature_id) - 1;
    return id && strlen(id) == length && strspn(id, "0123456789abcdef") == length;
}

static struct entry *add_entry(struct dossier *dossier, json_t *bucket, struct error *error)
{
    struct finding finding;
    const char *id = json_get_text(bucket, "id");
    if (!(is_id(id) || fail(error, "a bucket has no valid id")) ||
        !finding_from_json(bucket, &finding, error))
        return NULL;
    struct entry *entry = APPEND(dossier->entries, dossier->count);
    *entry = (struct entry){.json = bucket, .finding = finding, .id = id, .shares = json_array()};
    return entry;
}

struct entry *dossier_add(struct dossier *dossier, json_t *bucket, struct error *error)
{
    json_array_append_new(json_object_get(dossier->document, "buckets"), bucket);
    return add_entry(dossier, bucket, error);
}

struct entry *dossier_find(const struct dossier *dossier, const char *id)
{
    for (size_t i = 0; id && i < dossier->count; i++)
        if (strcmp(dossier->entries[i].id, id) == 0)
            return &dossier->entries[i];
    return NULL;
}

static bool add_reproducer(struct entry *entry, const json_t *target, const char *seen_at,
                           const char *path, struct error *error)
{
    struct input input;
    if (!input_read(path, &input, error)) {
        buffer_free(&input.bytes);
        return !file_exists(path); // A live worker may have found a smaller one.
    }
    input.is_case = text_ends_with(path, ".case");
    struct reproducer reproducer = {target_from_json(target), input, text_copy(seen_at)};
    struct reproducer *last = APPEND(entry->reproducers, entry->reproducer_count);
    bool leads = strcmp(path, json_get_text(entry->json, "reproducer") ?: "") == 0;
    *last = leads ? *entry->reproducers : reproducer;
    if (leads)
        *entry->reproducers = reproducer;
    return true;
}

static bool add_share(struct entry *entry, const struct store *store, const struct bucket *bucket,
                      struct error *error)
{
    // A campaign from before they had ids is known by its first sighting, which never changes.
    char *origin = store->id ? text_format("campaign %s", store->id)
                             : text_format("campaign %s %.6f %s", bucket->found_at,
                                           bucket->found_after, bucket->engine);
    json_array_append_new(entry->shares,
                          json_pack("{so so sI so so}", "origin", json_text(origin), "source",
                                    json_text(store->folder), "count", (json_int_t)bucket->count,
                                    "first_seen", json_text(bucket->found_at), "last_seen",
                                    json_text(bucket->seen_at)));
    free(origin);
    entry->found_on_gpu |= store->target.placement.venue == VENUE_GPU;
    const char *best = bucket->finding.input;
    json_t *target = target_to_json(&store->target);
    bool done = !best || add_reproducer(entry, target, bucket->seen_at, best, error);
    for (size_t i = 0, read = 1; best && i < bucket->sources.count && read < REPRODUCERS_READ; i++)
        if (done && strcmp(bucket->sources.paths[i], best) != 0) {
            done = add_reproducer(entry, target, bucket->seen_at, bucket->sources.paths[i], error);
            read++;
        }
    json_decref(target);
    return done;
}

static bool add_campaign(struct dossier *dossier, const char *path, struct error *error)
{
    struct store store;
    struct progress progress = {0};
    struct bucket_list list = {0};
    json_t *found = json_array(), *lines = NULL;
    json_t *campaign = json_pack("{so so}", "path", json_text(path), "found", found);
    json_array_append_new(json_object_get(dossier->document, "campaigns"), campaign);
    bool done = store_open(&store, path, error) && store_read_progress(&store, &progress, error) &&
                store_read_buckets(&store, &list, error) &&
                history_gather(&store, campaign, error) &&
                coverage_summarise_store(&store, &lines, error);
    json_object_set_new(campaign, COVERAGE_MEMBER, lines ?: json_null());
    json_object_update_new(campaign, progress_to_json(&progress));
    json_object_update_new(campaign, target_to_json(&store.target));
    for (size_t i = 0; done && i < list.count; i++) {
        const struct bucket *bucket = &list.buckets[i];
        struct entry *entry = dossier_find(dossier, signature_id(bucket->finding.signature).text);
        if (!entry || !policy_shows(dossier->policy, &bucket->finding))
            continue;
        json_array_append_new(found,
                              json_pack("{ss sf}", "id", entry->id, "after", bucket->found_after));
        done = add_share(entry, &store, bucket, error);
    }
    bucket_list_free(&list);
    store_close(&store);
    return done;
}

static bool add_replay(struct entry *entry, const json_t *details, struct error *error)
{
    const json_t *inputs = json_object_get(details, "inputs");
    const json_t *target = json_object_get(details, "target");
    const char *time = json_get_text(details, "time");
    entry->replayed_at = time;
    entry->found_on_gpu |= json_is_true(json_object_get(details, "on_gpu"));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        json_t *input = json_array_get(inputs, i);
        json_array_append_new(entry->shares,
                              json_pack("{ss+ sO si ss? ss?}", "origin", "input ",
                                        json_string_value(input), "source", input, "count", 1,
                                        "first_seen", time, "last_seen", time));
    }
    return !json_is_object(target) ||
           add_reproducer(entry, target, time, json_get_text(details, "reproducer"), error);
}

// Only a finding of our own has a path that we may open: a log can name any file.
static void add_excerpts(struct entry *entry, bool replayed)
{
    const struct finding *finding = &entry->finding;
    json_t *excerpts = json_array();
    if (replayed || json_get_text(entry->json, "engine")) {
        source_lines_add(excerpts, finding->file, finding->line, finding->statement);
        source_lines_add(excerpts, finding->other_file, finding->other_line,
                         finding->other_statement);
    }
    json_object_set_new(entry->json, "excerpts", excerpts);
}

bool dossier_make(struct dossier *dossier, json_t *document, const struct triage *triage,
                  const struct policy *policy, struct error *error)
{
    *dossier = (struct dossier){.document = document, .policy = policy};
    json_object_set_new(document, "campaigns", json_array());
    const json_t *buckets = json_object_get(document, "buckets");
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        struct entry *entry = add_entry(dossier, json_array_get(buckets, i), error);
        if (!entry)
            return false;
        const json_t *details = json_object_get(triage->replays.details, entry->finding.signature);
        add_excerpts(entry, details);
        if (!add_replay(entry, details, error))
            return false;
    }
    for (size_t i = 0; i < triage->campaigns.count; i++)
        if (!add_campaign(dossier, triage->campaigns.paths[i], error))
            return false;
    return true;
}

struct reproducer_name entry_reproducer_name(const struct entry *entry)
{
    struct reproducer_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", entry->id,
             entry->reproducers->input.is_case ? "case" : "input");
    return name;
}

bool dossier_write_reproducers(struct dossier *dossier, const char *folder, struct error *error)
{
    bool done = true;
    for (struct entry *entry = dossier->entries; done && entry < dossier->entries + dossier->count;
         entry++) {
        if (!entry->reproducer_count)
            continue;
        char *path = path_join(folder, entry_reproducer_name(entry).text);
        char *command =
            target_replay_command(&entry->reproducers->target, path, entry->finding.kind);
        done =
            file_make_folder(folder, error) && input_write(path, &entry->reproducers->input, error);
        if (!json_get_text(entry->json, "replay")) {
            json_object_set_new(entry->json, "reproducer", json_text(path));
            json_object_set_new(entry->json, "replay", json_text(command));
        }
        free(command);
        free(path);
    }
    return done;
}

const char *entry_text(const struct entry *entry, const char *part, const char *key)
{
    return json_get_text(json_object_get(entry->json, part), key);
}

enum standing entry_standing(const struct entry *entry, const struct policy *policy)
{
    const char *state = entry_text(entry, "record", "state") ?: "new";
    const char *result = entry_text(entry, "verification", "result") ?: "";
    bool ignored = strcmp(state, "ignored") == 0, fixed = strcmp(state, "fixed") == 0;
    // A weak signature may stand for another fault than the one that was looked at.
    bool accepted = (ignored || strcmp(state, "known") == 0) && !entry->finding.weak;
    bool fails = !fixed && !accepted && policy_fails(policy, &entry->finding);
    bool seen_now = json_get_count(json_object_get(entry->json, "record"), "added");
    if (strcmp(result, "unverified") == 0 && !(fails && seen_now)) {
        if (entry->reproducer_count && !ignored)
            return STANDING_UNVERIFIED;
        fails = false;
    }
    if (fixed || strcmp(result, "fixed") == 0)
        return STANDING_GONE;
    return fails ? STANDING_FAILS : STANDING_TOLERATED;
}

static void entry_clear_reproducers(struct entry *entry)
{
    for (size_t i = 0; i < entry->reproducer_count; i++) {
        target_free(&entry->reproducers[i].target);
        buffer_free(&entry->reproducers[i].input.bytes);
        free(entry->reproducers[i].seen_at);
    }
    free(entry->reproducers);
    entry->reproducers = NULL;
    entry->reproducer_count = 0;
}

void dossier_clear_entries(struct dossier *dossier)
{
    for (size_t i = 0; i < dossier->count; i++) {
        entry_clear_reproducers(&dossier->entries[i]);
        finding_free(&dossier->entries[i].finding);
        json_decref(dossier->entries[i].shares);
    }
    free(dossier->entries);
    dossier->entries = NULL;
    dossier->count = 0;
    json_array_clear(json_object_get(dossier->document, "buckets"));
}

void dossier_free(struct dossier *dossier)
{
    dossier_clear_entries(dossier);
    json_decref(dossier->document);
    *dossier = (struct dossier){0};
}
