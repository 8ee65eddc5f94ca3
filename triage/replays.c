#include "triage/replays.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/guilty.h"
#include "triage/target.h"

#include <stdlib.h>
#include <string.h>

#define OPENING_SIZE 64

bool replays_recognise(const char *path)
{
    char start[OPENING_SIZE + 1] = "";
    FILE *file = fopen(path, "re");
    bool read = file && fread(start, 1, OPENING_SIZE, file);
    if (file)
        fclose(file);
    return read && *start == '{' && strstr(start, "\"" REPLAY_FORMAT "\"");
}

static char *beside(const char *path, const char *name)
{
    return text_format("%.*s%s", (int)(path_name(path) - path), path, name);
}

bool replays_recognise_reproducers(const char *path)
{
    char *report = beside(path, REPLAY_REPORT);
    bool found = strcmp(path_name(path), REPLAY_REPRODUCERS) == 0 && replays_recognise(report);
    free(report);
    return found;
}

// One report, while it is read.
struct intake {
    struct replays *replays;
    const char *path;
    const json_t *report;
    struct target target;
};

// Takes the key over.
static bool is_new(struct replays *replays, char *key)
{
    bool seen = json_object_get(replays->seen, key);
    json_object_set_new(replays->seen, key, json_true());
    free(key);
    return !seen;
}

// The folder may have been moved, or be named from elsewhere.
static void find_reproducer(const struct intake *intake, json_t *guilty, enum finding_kind kind)
{
    const char *told = json_get_text(guilty, "reproducer");
    if (!told)
        return;
    char *folder = beside(intake->path, REPLAY_REPRODUCERS);
    char *near = path_join(folder, path_name(told));
    const char *path = file_exists(near) ? near : file_exists(told) ? told : NULL;
    char *command = path ? target_replay_command(&intake->target, path, kind) : NULL;
    json_object_update_new(
        guilty, json_pack("{so so}", "reproducer", json_text(path), "replay", json_text(command)));
    free(command);
    free(near);
    free(folder);
}

// A case of its own beats a whole file, and then the smaller is the better.
static bool reproduces_better(const struct bucket *a, const struct bucket *b)
{
    if (a->finding.severity != b->finding.severity)
        return a->finding.severity < b->finding.severity;
    return a->reproducer_size && (!b->reproducer_size || a->reproducer_size < b->reproducer_size);
}

// Frees `other`.
static void take_description(struct bucket *bucket, struct bucket *other)
{
    SWAP(bucket->finding, other->finding);
    SWAP(bucket->proof, other->proof);
    SWAP(bucket->explanation, other->explanation);
    SWAP(bucket->minimal, other->minimal);
    SWAP(bucket->reproduction, other->reproduction);
    SWAP(bucket->reproducer_size, other->reproducer_size);
    SWAP(bucket->replay_command, other->replay_command);
    bucket_free(other);
}

// The bucket that this finding alone would make, with no count. `guilty` may be NULL.
static bool describe(const struct intake *intake, const json_t *finding, json_t *guilty,
                     struct bucket *bucket, struct error *error)
{
    if (!finding_from_json(finding, &bucket->finding, error) ||
        !proof_from_json(json_object_get(finding, "proof"), &bucket->proof, error))
        return false;
    if (!bucket->finding.signature || !bucket->finding.input)
        return fail(error, "a finding has no signature or no input");
    bucket->explanation = explanation_from_json(json_object_get(finding, "explanation"));
    find_reproducer(intake, guilty, bucket->finding.kind);
    const char *reproducer = json_get_text(guilty, "reproducer");
    if (reproducer) {
        free(bucket->finding.input);
        bucket->finding.input = text_copy(reproducer);
        bucket->reproducer_size = file_size(reproducer);
    }
    bucket->replay_command = text_copy(json_get_text(reproducer ? guilty : finding, "replay"));
    if (!bucket->replay_command && !json_is_true(json_object_get(intake->report, "adjusted")))
        bucket->replay_command =
            target_replay_command(&intake->target, bucket->finding.input, bucket->finding.kind);
    return true;
}

static json_t *details_of(const struct intake *intake, const char *signature)
{
    json_t *all = intake->replays->details;
    if (!json_object_get(all, signature))
        json_object_set_new(all, signature, json_pack("{s[]}", "inputs"));
    json_t *details = json_object_get(all, signature);
    const char *time = json_get_text(intake->report, "time") ?: "";
    if (strcmp(time, json_get_text(details, "time") ?: "") > 0)
        json_object_set_new(details, "time", json_string(time));
    return details;
}

static void add_guilty(struct replays *replays, struct bucket *bucket, json_t *guilty)
{
    char *crash = guilty_crash_name(guilty);
    if (is_new(replays, text_format("%s\n%s\n%s", bucket->finding.signature, crash,
                                    guilty_event_name(guilty).text))) {
        json_object_update_new(guilty, json_pack("{sn sn}", "log", "log_signature"));
        bucket->guilty = bucket->guilty ?: json_array();
        json_array_append(bucket->guilty, guilty);
        json_array_append(replays->guilty, guilty);
    }
    free(crash);
}

// A case or a file of bytes, which showed the finding as it is. Raw data needs its guilty event.
static bool is_whole_input(const struct intake *intake, const json_t *finding)
{
    const char *input = json_get_text(finding, "input");
    bool takes_bytes = !json_get_text(finding, "event") && !target_is_bundled(&intake->target) &&
                       !target_is_job(&intake->target) && !text_ends_with(input, ".raw") &&
                       !text_ends_with(input, ".root");
    return (takes_bytes || text_ends_with(input, ".case")) && !file_is_folder(input) &&
           !json_get_text(finding, "replay") &&
           !json_is_true(json_object_get(intake->report, "adjusted"));
}

static bool add_finding(const struct intake *intake, const json_t *finding, json_t *guilty,
                        struct error *error)
{
    struct replays *replays = intake->replays;
    struct bucket own = {0};
    if (!describe(intake, finding, guilty, &own, error)) {
        bucket_free(&own);
        return false;
    }
    struct bucket *bucket = bucket_list_find(&replays->buckets, own.finding.signature);
    json_t *details = details_of(intake, own.finding.signature);
    if (!bucket || reproduces_better(&own, bucket)) {
        bool reproduces = own.reproducer_size || is_whole_input(intake, finding);
        json_object_set_new(details, "target",
                            reproduces ? target_to_json(&intake->target) : json_null());
        json_object_set_new(details, "reproducer", json_text(own.finding.input));
        bucket = bucket ?: APPEND(replays->buckets.buckets, replays->buckets.count);
        take_description(bucket, &own);
    }
    bucket_free(&own);
    bucket->replayed = true;
    if (intake->target.placement.venue == VENUE_GPU)
        json_object_set_new(details, "on_gpu", json_true());

    const char *input = json_get_text(finding, "input");
    if (guilty)
        add_guilty(replays, bucket, guilty);
    if (!is_new(replays, text_format("%s\n%s", bucket->finding.signature, input)))
        return true;
    path_list_add(&bucket->sources, "%s", input);
    if (!guilty) {
        json_array_append_new(json_object_get(details, "inputs"), json_string(input));
        bucket->count++;
    }
    return true;
}

// Those with a guilty event come first, so that a warning in the same file adds no count.
static bool add_findings(const struct intake *intake, struct error *error)
{
    const json_t *findings = json_object_get(intake->report, "findings");
    const json_t *all = json_object_get(intake->report, "guilty");
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *guilty = json_array_get(all, i);
        const json_t *finding = json_array_get(findings, json_get_count(guilty, "finding"));
        if (!json_get_text(guilty, "input") || !json_equal(json_object_get(guilty, "signature"),
                                                           json_object_get(finding, "signature")))
            return fail(error, "guilty[%zu] has no input or no finding", i);
        json_object_del(guilty, "finding");
        if (!add_finding(intake, finding, guilty, error))
            return false;
    }
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!add_finding(intake, json_array_get(findings, i), NULL, error))
            return false;
    return true;
}

static bool check_report(const struct intake *intake, struct error *error)
{
    uint64_t version = json_get_count(intake->report, "version");
    if (version > REPLAY_VERSION)
        return fail_unsupported(error, "made by a later version of Quench");
    return (version && intake->target.name &&
            json_is_array(json_object_get(intake->report, "findings"))) ||
           fail(error, "it has no version, no target or no findings");
}

json_t *replays_add(struct replays *replays, const char *path, struct error *error)
{
    json_t *report = json_read(path, error);
    if (!report)
        return NULL;
    if (!replays->count++) {
        replays->guilty = json_array();
        replays->seen = json_object();
        replays->details = json_object();
    }
    struct intake intake = {replays, path, report, target_from_json(report)};
    bool done = (check_report(&intake, error) && add_findings(&intake, error)) ||
                fail_within(error, "%s", path);
    target_free(&intake.target);
    if (!done)
        json_decref(report);
    return done ? report : NULL;
}

// A campaign has had the time to minimise and explain, so its description stands.
void replays_merge(struct replays *replays, struct bucket_list *list)
{
    for (size_t i = 0; i < replays->buckets.count; i++) {
        struct bucket *own = &replays->buckets.buckets[i];
        struct bucket *bucket = bucket_list_find(list, own->finding.signature);
        if (!bucket) {
            *APPEND(list->buckets, list->count) = *own;
            *own = (struct bucket){0};
            continue;
        }
        bucket->replayed = true;
        bucket->count += own->count;
        SWAP(bucket->guilty, own->guilty);
        for (size_t j = 0; j < own->sources.count; j++)
            path_list_add(&bucket->sources, "%s", own->sources.paths[j]);
        if (!bucket->finding.input || own->finding.severity < bucket->finding.severity)
            take_description(bucket, own);
        else
            json_object_del(json_object_get(replays->details, own->finding.signature), "target");
    }
    bucket_list_free(&replays->buckets);
}

void replays_free(struct replays *replays)
{
    bucket_list_free(&replays->buckets);
    json_decref(replays->guilty);
    json_decref(replays->seen);
    json_decref(replays->details);
    *replays = (struct replays){0};
}
