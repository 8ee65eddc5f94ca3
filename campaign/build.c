#include "campaign/build.h"

#include "campaign/display.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/goal.h"
#include "triage/history.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define REST_SECONDS 2
#define ABSENCE_SECONDS 600

bool build_read(struct build *build, const struct target *target, struct error *error)
{
    *build = (struct build){.path = target_file(target, error)};
    if (!build->path)
        return false;
    int descriptor = open(build->path, O_RDONLY | O_CLOEXEC);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    uint8_t chunk[1 << 16];
    ssize_t size = descriptor < 0 ? -1 : fstat(descriptor, &build->status);
    while (size >= 0 && (size = read(descriptor, chunk, sizeof chunk)) > 0)
        XXH3_64bits_update(state, chunk, (size_t)size);
    bool done = size == 0 || fail_errno(error, "%s: cannot read", build->path);
    snprintf(build->hash, sizeof build->hash, "%016" PRIx64, XXH3_64bits_digest(state));
    XXH3_freeState(state);
    if (descriptor >= 0)
        close(descriptor);
    return done;
}

void build_free(struct build *build)
{
    free(build->path);
    *build = (struct build){0};
}

bool build_has_changed(const struct build *build)
{
    struct stat now;
    const struct stat *then = &build->status;
    return stat(build->path, &now) != 0 || now.st_ino != then->st_ino ||
           now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

void build_wait_for_rest(const struct build *build)
{
    struct build latest = {.path = build->path};
    double deadline = monotonic_seconds() + ABSENCE_SECONDS;
    do {
        stat(latest.path, &latest.status);
        sleep(REST_SECONDS);
    } while (build_has_changed(&latest) && !interrupt_pending() && monotonic_seconds() < deadline);
}

struct review {
    struct account account; // for the errors that take the place of others
    struct runner *runner;
    char *attic;
    json_t *verdicts; // of each signature, whether any reproducer still shows it
};

static bool keep_other_errors(struct review *review, const struct experiment *experiment,
                              const struct finding *goal, const struct input *input,
                              struct error *error)
{
    const struct account *account = &review->account;
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct observation *seen = &experiment->observations[i];
        if (seen->varied || seen->finding.severity != SEVERITY_ERROR ||
            proof_strength(&seen->proof) || strcmp(seen->finding.signature, goal->signature) == 0)
            continue;
        json_object_set_new(review->verdicts, seen->finding.signature, json_true());
        if (!store_add_crash(account->folder, &seen->finding, input, account->engine,
                             ledger_seconds(account->ledger), error))
            return false;
    }
    return true;
}

// If it shows, the bucket gets the finding as the new build gives it, whose lines may have moved.
static bool try_reproducer(struct review *review, const struct bucket *bucket, const char *path,
                           bool *shown, struct error *error)
{
    const struct observation goal = {.finding = bucket->finding, .proof = bucket->proof};
    struct input stored, input = {0};
    struct experiment experiment = {0};
    runner_renew(review->runner);
    review->runner->wants_notes = goal.finding.severity == SEVERITY_NOTE;
    bool done = ledger_read_input(review->account.ledger, path, &stored, error) &&
                goal_input(&goal, &stored, &input, error) &&
                goal_observe(&goal, true, review->runner, &input, &experiment, error) &&
                keep_other_errors(review, &experiment, &goal.finding, &input, error);
    review->runner->wants_notes = false;
    const struct observation *seen = done ? goal_find(&goal, &experiment) : NULL;
    *shown = seen;
    if (seen) {
        struct finding finding = seen->finding;
        finding.needs = bucket->finding.needs;
        done = store_add_replay(path, &stored, &finding, error);
    }
    experiment_clear(&experiment);
    buffer_free(&input.bytes);
    buffer_free(&stored.bytes);
    return done;
}

// A folder with counts alone goes the way of the others that have its signature.
static bool review_bucket(struct review *review, const char *folder, bool counts_alone,
                          struct error *error)
{
    struct bucket_list list = {0};
    bool done = store_read_bucket(&review->account.ledger->store, folder, &list, error);
    const struct bucket *bucket = list.buckets;
    if (done && list.count && counts_alone == !bucket->sources.count) {
        const char *signature = bucket->finding.signature;
        bool shown = counts_alone && json_is_true(json_object_get(review->verdicts, signature));
        size_t stale = 0;
        for (; done && !shown && stale < bucket->sources.count; stale += !shown)
            done = try_reproducer(review, bucket, bucket->sources.paths[stale], &shown, error);
        for (size_t i = 0; done && shown && i < stale; i++)
            done = store_retire(review->attic, folder, path_name(bucket->sources.paths[i]), error);
        done = done && (shown || store_retire(review->attic, folder, NULL, error));
        if (shown || !json_object_get(review->verdicts, signature))
            json_object_set_new(review->verdicts, signature, json_boolean(shown));
    }
    bucket_list_free(&list);
    return done;
}

// Launches of another build must not make this one pass for checked.
static bool forget_coverage(const char *worker_folder, struct error *error)
{
    struct progress progress;
    if (!progress_read(worker_folder, &progress, error))
        return false;
    progress.edges = progress.kernel_launches = 0;
    progress.covered_at = 0;
    return progress_write(worker_folder, &progress, error) && history_remove(worker_folder, error);
}

static bool review_home(struct review *review, struct error *error)
{
    const struct store *store = &review->account.ledger->store;
    struct path_list workers = {0}, folders = {0};
    bool done =
        store_list_workers(store, &workers, error) && store_forget_explanations(store, error);
    for (size_t i = 0; done && i < workers.count; i++)
        if (store_owns(store, workers.paths[i]))
            done = forget_coverage(workers.paths[i], error) &&
                   file_list_within(workers.paths[i], BUCKETS_FOLDER, &folders, error);
    for (int counts_alone = 0; counts_alone < 2; counts_alone++)
        for (size_t i = 0; done && i < folders.count; i++)
            done = review_bucket(review, folders.paths[i], counts_alone, error);
    path_list_free(&folders);
    path_list_free(&workers);
    return done;
}

bool build_start_afresh(struct ledger *ledger, struct runner *runner, uint64_t run, json_t *retired,
                        struct error *error)
{
    struct review review = {.runner = runner,
                            .attic = text_format("%s/retired/%" PRIu64, ledger->store.home, run),
                            .verdicts = json_object()};
    bool done = account_open(&review.account, ledger, SEEDS_WORKER, "replay", error) &&
                review_home(&review, error) && ledger_recall(ledger, error);
    const char *signature;
    const json_t *shown;
    json_object_foreach (review.verdicts, signature, shown) {
        if (!done || json_is_true(shown))
            continue;
        json_array_append_new(retired, json_string(signature));
        display_line("quench: no longer shows, and is kept in %s: %s", review.attic, signature);
    }
    account_close(&review.account);
    json_decref(review.verdicts);
    free(review.attic);
    return done;
}
