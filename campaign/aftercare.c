#include "campaign/aftercare.h"

#include "campaign/confirming.h"
#include "campaign/display.h"
#include "campaign/minimizing.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>

// Of one core's time.
#define SHARE 0.25

// Between two looks at the buckets.
#define REST_SECONDS 2

#define MINIMIZING_SECONDS 120
#define EXPLAINING_SECONDS 60

static bool tend_step(void *context, struct error *error)
{
    struct aftercare *aftercare = context;
    aftercare->stopped = !aftercare->tend(aftercare->context, error);
    return !aftercare->stopped;
}

static bool confirm_bucket(struct aftercare *aftercare, const struct bucket *bucket,
                           const struct input *input, struct error *error)
{
    struct runner runner = {.tend = tend_step, .context = aftercare};
    return confirming_take(aftercare->ledger, runner, bucket, input, error);
}

static const char *choose_to_minimize(const struct ledger *ledger, const struct bucket *bucket)
{
    (void)ledger;
    return minimizing_is_due(bucket) ? bucket->finding.input : NULL;
}

// It leaves half of the time for confirming the result, and for the next step.
static bool minimize_bucket(struct aftercare *aftercare, const struct bucket *bucket,
                            const struct input *input, struct error *error)
{
    double seconds = MIN(MINIMIZING_SECONDS, (aftercare->deadline - monotonic_seconds()) / 2);
    struct minimization work = {.seconds = seconds, .context = aftercare, .tend = tend_step};
    return minimizing_take(aftercare->ledger, work, bucket, input, error);
}

// It would take a framework job dozens of starts, while other buckets wait to be minimised.
static const char *choose_to_explain(const struct ledger *ledger, const struct bucket *bucket)
{
    bool is_due = (!bucket->explanation.complete || bucket->explanation.outdated) &&
                  bucket->reproduction != REPRODUCTION_FAILED &&
                  !finding_is_host_hang(&bucket->finding) &&
                  !target_is_job(ledger->settings->target);
    return is_due ? bucket->finding.input : NULL;
}

// A part of an explanation never takes the place of a whole one.
static bool explain_bucket(struct aftercare *aftercare, const struct bucket *bucket,
                           const struct input *input, struct error *error)
{
    struct sample sample = {input, &bucket->finding, &bucket->proof};
    struct explanation explanation;
    bool done = explain(&aftercare->explainer, &sample, EXPLAINING_SECONDS, &explanation, error);
    if (explanation.complete || (explanation_exists(&explanation) && !bucket->explanation.complete))
        done = store_add_explanation(&aftercare->ledger->store, bucket, &explanation,
                                     done ? error : &(struct error){0}) &&
               done;
    explanation_free(&explanation);
    return done;
}

// Each step sees the bucket as the one before has left it, so what changes the reproducer is first.
static const struct step {
    const char *verb;
    // The reproducer for which it is due, or NULL.
    const char *(*choose)(const struct ledger *ledger, const struct bucket *bucket);
    bool (*take)(struct aftercare *aftercare, const struct bucket *bucket,
                 const struct input *reproducer, struct error *error);
} steps[] = {
    {"replay", confirming_choose, confirm_bucket},
    {"minimise", choose_to_minimize, minimize_bucket},
    {"explain", choose_to_explain, explain_bucket},
};

void aftercare_open(struct aftercare *aftercare, struct ledger *ledger,
                    bool (*tend)(void *context, struct error *error), void *context)
{
    *aftercare =
        (struct aftercare){.ledger = ledger,
                           .tend = tend,
                           .context = context,
                           .taken = json_object(),
                           .explainer = {.target = ledger->settings->target,
                                         .runner = {.tend = tend_step, .context = aftercare}}};
}

void aftercare_close(struct aftercare *aftercare)
{
    explainer_close(&aftercare->explainer);
    json_decref(aftercare->taken);
    *aftercare = (struct aftercare){0};
}

// A step that `tend` has cut short may be taken again.
static bool take_if_due(struct aftercare *aftercare, const struct step *step,
                        const struct bucket *bucket, bool *taken, struct error *error)
{
    const struct finding *finding = &bucket->finding;
    const char *path = step->choose(aftercare->ledger, bucket);
    if (!path || !policy_shows(aftercare->ledger->settings->policy, finding))
        return true;
    char *key = text_format("%s %s", step->verb, path);
    aftercare->stopped = false;
    if (!json_object_get(aftercare->taken, key)) {
        struct input input = {0};
        bool done = ledger_read_input(aftercare->ledger, path, &input, error) &&
                    step->take(aftercare, bucket, &input, error);
        aftercare->stopped |= interrupt_pending();
        if (!done && !aftercare->stopped)
            display_line("quench: could not %s %s: %s", step->verb, finding->signature,
                         error->message);
        if (!aftercare->stopped)
            json_object_set_new_nocheck(aftercare->taken, key, json_true());
        buffer_free(&input.bytes);
        *taken = true;
    }
    free(key);
    return !aftercare->stopped;
}

// The list is read again after each step. Replays go on until one shows the finding.
static bool visit(struct aftercare *aftercare, size_t step_count, struct bucket_list *list,
                  size_t index, bool *visited, struct error *error)
{
    bool done = true;
    for (size_t step = 0; done && step < step_count && index < list->count;) {
        bool taken = false;
        done = take_if_due(aftercare, &steps[step], &list->buckets[index], &taken, error);
        *visited |= taken;
        if (done && taken) {
            bucket_list_free(list);
            done = store_read_buckets(&aftercare->ledger->store, list, error);
        }
        bool again = taken && steps[step].take == confirm_bucket && index < list->count &&
                     list->buckets[index].reproduction != REPRODUCTION_SHOWN;
        step += !again;
    }
    return done;
}

// Errors come first. Buckets of one severity take turns, so that one whose reproducer keeps
// shrinking starves none of its peers.
static bool visit_next(struct aftercare *aftercare, size_t step_count, bool *visited,
                       struct error *error)
{
    struct bucket_list list = {0};
    bool done = store_read_buckets(&aftercare->ledger->store, &list, error);
    *visited = false;
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (size_t i = 0; done && !*visited && i < list.count; i++) {
            size_t index = aftercare->turns[severity]++ % list.count;
            if (list.buckets[index].finding.severity == severity)
                done = visit(aftercare, step_count, &list, index, visited, error);
        }
    bucket_list_free(&list);
    return done;
}

bool aftercare_work(struct aftercare *aftercare, struct error *error)
{
    struct ration *ration = &aftercare->ration;
    if (!aftercare->ledger->announced || !ration_allows(ration, SHARE) ||
        monotonic_seconds() - ration->ended < REST_SECONDS)
        return true;
    ration_begin(ration, aftercare->ledger);
    bool visited, done = visit_next(aftercare, COUNT_OF(steps), &visited, error);
    ration_end(ration, aftercare->ledger);
    return done;
}

static bool visit_all(struct aftercare *aftercare, size_t step_count, struct error *error)
{
    bool visited = true, done = true;
    while (done && visited)
        done = visit_next(aftercare, step_count, &visited, error);
    return done;
}

// The time may not reach every bucket, and a reproducer that replays matters more than a small one.
bool aftercare_finish(struct aftercare *aftercare, struct error *error)
{
    return visit_all(aftercare, 1, error) && visit_all(aftercare, COUNT_OF(steps), error);
}
