#include "campaign/pruner.h"

#include "core/memory.h"

#include <stdlib.h>

#define WORKER_NAME "pruner"

// A smaller corpus costs a restart next to nothing.
#define LEAST_CORPUS 256

// Of one core's time: this much for each job, within limits.
#define SHARE_PER_JOB 0.15
#define LEAST_SHARE 0.25
#define MOST_SHARE 0.9

void pruner_open(struct pruner *pruner, struct ledger *ledger,
                 bool (*tend)(void *context, struct error *error), void *context)
{
    *pruner = (struct pruner){.ledger = ledger,
                              .runner = {.target = ledger->settings->target,
                                         .wants_features = true,
                                         .tend = tend,
                                         .context = context}};
}

void pruner_close(struct pruner *pruner)
{
    runner_close(&pruner->runner);
    cover_free(&pruner->cover);
}

void pruner_add_host_features(struct channel_state *state, struct feature_list *features)
{
    struct feature_list host = feature_set_take(&state->host_features);
    features->items =
        memory_resize(features->items, features->count + host.count + 1, sizeof *features->items);
    for (size_t i = 0; i < host.count; i++)
        features->items[features->count++] = FEATURE_LIMIT + host.items[i];
    free(host.items);
}

// The engines have counted what is known. They may not have checked this case for races.
static bool keep_if_new(struct ledger *ledger, const struct finding *finding,
                        const struct input *input, struct error *error)
{
    if (finding->severity == SEVERITY_ERROR ? ledger_knows_error(ledger, finding->signature)
                                            : ledger_find_suspect(ledger, finding) != NULL)
        return true;
    struct account account;
    bool done = account_open(&account, ledger, WORKER_NAME, "replay", error) &&
                account_add_finding(&account, finding, input, error);
    account_close(&account);
    return done;
}

// A case that cannot be read, or shows no feature at all, is left alone.
static bool measure(struct pruner *pruner, const struct pool_case *item, struct error *error)
{
    uint64_t serial = item->serial; // The pool changes while the case runs.
    struct input input = {.is_case = pruner->ledger->detectors};
    struct verdict verdict = {0};
    bool done = true;
    if (file_read(item->path, FUZZ_INPUT_LIMIT, &input.bytes, &(struct error){0}))
        done = runner_run(&pruner->runner, &input, &verdict, error);
    for (size_t i = 0; done && i < verdict.finding_count; i++)
        done = keep_if_new(pruner->ledger, &verdict.findings[i], &input, error);
    if (done && pruner->runner.channel.state)
        pruner_add_host_features(pruner->runner.channel.state, &verdict.features);
    if (done && verdict.features.count)
        cover_add(&pruner->cover, serial, input.bytes.size, &verdict.features);
    if (!done || ++pruner->runs % RUNS_PER_PROCESS == 0)
        runner_stop(&pruner->runner);
    verdict_free(&verdict);
    buffer_free(&input.bytes);
    return done;
}

// A case that has left the corpus stands in for no other. Of equals, the newest goes.
static bool sweep(struct pruner *pruner, struct error *error)
{
    struct pool *pool = &pruner->ledger->pool;
    struct cover *cover = &pruner->cover;
    for (size_t i = cover->count; i--;)
        if (!pool_find(pool, cover->holders[i].id))
            cover_remove(cover, i);
    for (size_t i = cover->count; i--;) {
        const struct pool_case *item = pool_find(pool, cover->holders[i].id);
        if (!pool_may_remove(item) || !cover_is_spare(cover, i))
            continue;
        if (!pool_remove(pool, item, error))
            return false;
        cover_remove(cover, i);
        pruner->ledger->pruned++;
    }
    return true;
}

bool pruner_work(struct pruner *pruner, struct error *error)
{
    const struct pool *pool = &pruner->ledger->pool;
    double share =
        MIN(MAX(SHARE_PER_JOB * pruner->ledger->settings->jobs, LEAST_SHARE), MOST_SHARE);
    // For a framework job, each case could cost a start.
    if (target_is_job(pruner->runner.target) || !ration_allows(&pruner->ration, share) ||
        pruner->cursor == pool->arrivals || (!pruner->cursor && pool->count < LEAST_CORPUS))
        return true;
    bool done = true;
    ration_begin(&pruner->ration, pruner->ledger);
    while (done && ration_has_time(&pruner->ration) && pruner->cursor < pool->arrivals) {
        const struct pool_case *item = pool_next(pool, &pruner->cursor);
        if (item)
            done = measure(pruner, item, error);
        else
            pruner->cursor = pool->arrivals;
    }
    done = done && sweep(pruner, error);
    ration_end(&pruner->ration, pruner->ledger);
    return done;
}
