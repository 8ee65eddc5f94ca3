#include "triage/triage.h"

#include "core/json.h"
#include "core/text.h"
#include "triage/coincidences.h"
#include "triage/gathering.h"
#include "triage/joining.h"
#include "triage/links.h"
#include "triage/logs/match.h"
#include "triage/report/formats.h"
#include "triage/runs.h"
#include "triage/submission.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void pass_over(struct triage *triage, const char *path, const char *reason)
{
    if (!triage->quiet)
        text_print(stderr, "quench: passed over %s: %s\n", path, reason);
    path_list_add(&triage->passed_over, "%s", path);
}

// The report is good for what there is, but the reader must know that more is to come, or was lost.
static void tell_of_gaps(struct triage *triage, const struct store *store, const char *path,
                         const struct bucket_list *found)
{
    for (size_t i = 0; i < found->damaged.count; i++)
        pass_over(triage, found->damaged.paths[i], "it is damaged; its reproducers lie beside it");
    struct task_counts tasks = submission_count_tasks(path);
    if (!triage->quiet && tasks.by_state[TASK_FINISHED] < tasks.all) {
        text_print(stderr, "quench: %s has not finished: ", path);
        task_counts_print(&tasks, stderr);
    } else if (!triage->quiet && store_is_running(store)) {
        text_print(stderr, "quench: %s is still running\n", path);
    }
}

static bool add_campaign(struct triage *triage, const char *path, struct error *error)
{
    struct store store;
    struct bucket_list found = {0};
    bool done = store_open(&store, path, error) && store_read_buckets(&store, &found, error);
    struct progress progress;
    char *refusal = NULL;
    done = done && store_read_progress(&store, &progress, error) &&
           runs_find_refusal(&store, &refusal, error);
    if (done) {
        tell_of_gaps(triage, &store, path, &found);
        progress_add(&triage->progress, &progress);
    }
    bool any = false;
    for (size_t i = 0; i < found.count; i++)
        any |= found.buckets[i].finding.severity != SEVERITY_NOTE;
    path_list_add(&triage->campaigns, "%s", path);
    triage->unchecked |= ~store.target.checks;
    if (refusal) {
        char *reason = text_format("a refusal ended this campaign: %s", refusal);
        pass_over(triage, path, reason);
        free(reason);
        free(refusal);
    } else if (done && !any && !progress.kernel_launches)
        pass_over(triage, path, "no kernel has run in this campaign");
    else if (done && !any)
        path_list_add(&triage->unmatched, "%s", path);
    for (size_t i = 0; i < found.count; i++)
        bucket_list_add(&triage->buckets, &found.buckets[i]);
    bucket_list_free(&found);
    store_close(&store);
    return done;
}

static bool add_replay(struct triage *triage, const char *path, struct error *error)
{
    json_t *report = replays_add(&triage->replays, path, error);
    if (!report)
        return false;
    if (!json_is_true(json_object_get(report, "complete")))
        pass_over(triage, path, "this replay did not get through all its files");
    else if (!json_array_size(json_object_get(report, "findings")))
        path_list_add(&triage->unmatched, "%s", path);
    json_decref(report);
    return true;
}

// `named` is false for what a folder happens to hold.
static bool add_log(struct triage *triage, int descriptor, const char *path, bool named,
                    struct error *error)
{
    struct source *source = source_of_descriptor(descriptor);
    enum content content = source_content(source);
    uint64_t failures = match_failures();
    struct crash crash;
    bool found = content == CONTENT_TEXT && log_read(&triage->reader, source, path, &crash);
    struct error damage;
    bool whole = source_close(source, &damage);
    if (whole && match_failures() > failures)
        whole = fail(&damage, "a pattern ran into the limits of PCRE2");
    triage->logs += found || (whole && content == CONTENT_TEXT);

    if (found) {
        gathering_add(&triage->gathered, &crash);
        if (!whole)
            text_print(stderr, "quench: read only part of %s: %s\n", path, damage.message);
    } else if (content == CONTENT_ARCHIVE) {
        pass_over(triage, path, "Quench cannot open this kind of archive; unpack it first");
    } else if (content == CONTENT_BINARY && named) {
        return fail(error, "%s: this is not text, so it is no log", path);
    } else if (content == CONTENT_BINARY) {
        path_list_add(&triage->strays, "%s", path);
    } else if (!whole) {
        pass_over(triage, path, damage.message);
    } else {
        path_list_add(&triage->unmatched, "%s", path);
    }
    return true;
}

static bool cannot_open(struct triage *triage, const char *path, bool named, struct error *error)
{
    if (named)
        return fail_errno(error, "%s: cannot open", path);
    pass_over(triage, path, strerror(errno));
    return true;
}

// False if it has been read already, under this name or through a link.
static bool is_new(struct triage *triage, const struct stat *status)
{
    if (!triage->seen)
        triage->seen = json_object();
    char *key = text_format("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    bool seen = json_object_get(triage->seen, key);
    json_object_set_new(triage->seen, key, json_true());
    free(key);
    return !seen;
}

static bool add_path(struct triage *triage, const char *path, bool named, struct error *error);

static bool add_folder(struct triage *triage, const char *path, bool named, struct error *error)
{
    struct path_list entries = {0};
    bool done = file_list(path, &entries, error) || cannot_open(triage, path, named, error);
    for (size_t i = 0; done && i < entries.count; i++)
        done = add_path(triage, entries.paths[i], false, error);
    path_list_free(&entries);
    return done;
}

static bool add_path(struct triage *triage, const char *path, bool named, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return cannot_open(triage, path, named, error);
    if (!is_new(triage, &status) || (!named && replays_recognise_reproducers(path)))
        return true;
    if (S_ISDIR(status.st_mode))
        return store_recognise(path) ? add_campaign(triage, path, error)
                                     : add_folder(triage, path, named, error);
    if (S_ISREG(status.st_mode) && replays_recognise(path))
        return add_replay(triage, path, error);
    // To read a pipe that was not asked for could take for ever.
    // And a report quotes crashes, which would count again.
    if (!named && (!S_ISREG(status.st_mode) || html_recognise(path))) {
        path_list_add(&triage->strays, "%s", path);
        return true;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_open(triage, path, named, error);
    bool done = add_log(triage, descriptor, path, named, error);
    close(descriptor);
    return done;
}

bool triage_add(struct triage *triage, const char *path, struct error *error)
{
    if (strcmp(path, "-") != 0)
        return add_path(triage, path, true, error);
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return fail_errno(error, "cannot read the standard input");
    return !is_new(triage, &status) || add_log(triage, STDIN_FILENO, path, true, error);
}

void triage_finish(struct triage *triage, struct policy *policy)
{
    replays_merge(&triage->replays, &triage->buckets);
    gathering_join(&triage->gathered, &triage->buckets);
    joining_run(triage->replays.guilty, &triage->buckets);
    gathering_sort(&triage->buckets);
    bucket_list_sift(&triage->buckets, policy);
    links_find(&triage->buckets);
}

static json_t *paths_to_json(const struct path_list *list)
{
    json_t *json = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(json, json_text(list->paths[i]));
    return json;
}

json_t *triage_to_json(const struct triage *triage)
{
    struct coincidences coincidences = coincidences_find(&triage->buckets);
    json_t *json = json_pack(
        "{so so so so so so sI}", "buckets", bucket_list_to_json(&triage->buckets), "unmatched",
        paths_to_json(&triage->unmatched), "strays", paths_to_json(&triage->strays), "passed_over",
        paths_to_json(&triage->passed_over), "coincidences", coincidences_to_json(&coincidences),
        "checks", triage->campaigns.count ? checks_to_json(~triage->unchecked) : json_null(),
        "unchecked_for_races", (json_int_t)triage->progress.unchecked_for_races);
    coincidences_free(&coincidences);
    return json;
}

void triage_free(struct triage *triage)
{
    log_reader_free(&triage->reader);
    bucket_list_free(&triage->buckets);
    bucket_list_free(&triage->gathered);
    replays_free(&triage->replays);
    path_list_free(&triage->campaigns);
    path_list_free(&triage->unmatched);
    path_list_free(&triage->strays);
    path_list_free(&triage->passed_over);
    json_decref(triage->seen);
}
