#include "campaign/aftercare.h"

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

// It leaves half of the time for confirming the result, and for the next step.
static bool minimize_bucket(struct aftercare *aftercare, const struct bucket *bucket,
                            const struct input *input, struct error *error)
{
    double seconds = MIN(MINIMIZING_SECONDS, (aftercare->deadline - monotonic_seconds()) / 2);
    struct minimization work = {.seconds = seconds, .context = aftercare, .tend = tend_step};
    return minimizing_take(aftercare->ledger, work, bucket, input, error);
}

static bool wants_explaining(const struct bucket *bucket)
{
    return (!bucket->explanation.complete || bucket->explanation.outdated) &&
           !finding_is_host_hang(&bucket->finding);
}

// A part of an explanation never takes the place of a whole one.
static bool explain_bucket(struct aftercare *aftercare, const struct bucket *bucket,
                           const struct input *input, struct error *error)
{
    // It would take a framework job dozens of starts, while other buckets wait to be minimised.
    if (target_is_job(aftercare->ledger->settings->target))
        return true;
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
    bool (*is_due)(const struct bucket *bucket);
    bool (*take)(struct aftercare *aftercare, const struct bucket *bucket,
                 const struct input *reproducer, struct error *error);
} steps[] = {
    {"minimise", minimizing_is_due, minimize_bucket},
    {"explain", wants_explaining, explain_bucket},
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
    if (!finding->input || !policy_shows(aftercare->ledger->settings->policy, finding) ||
        !step->is_due(bucket))
        return true;
    char *key = text_format("%s %s", step->verb, finding->input);
    aftercare->stopped = false;
    if (!json_object_get(aftercare->taken, key)) {
        struct input input = {0};
        bool done = input_read(finding->input, &input, error);
        input.is_case = aftercare->ledger->detectors;
        done = done && step->take(aftercare, bucket, &input, error);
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

// The list is read again after each step.
static bool visit(struct aftercare *aftercare, struct bucket_list *list, size_t index,
                  bool *visited, struct error *error)
{
    bool done = true;
    for (size_t step = 0; done && step < COUNT_OF(steps) && index < list->count; step++) {
        bool taken = false;
        done = take_if_due(aftercare, &steps[step], &list->buckets[index], &taken, error);
        *visited |= taken;
        if (done && taken) {
            bucket_list_free(list);
            done = store_read_buckets(&aftercare->ledger->store, list, error);
        }
    }
    return done;
}

// Errors come first. Buckets of one severity take turns, so that one whose reproducer keeps
// shrinking starves none of its peers.
static bool visit_next(struct aftercare *aftercare, bool *visited, struct error *error)
{
    struct bucket_list list = {0};
    bool done = store_read_buckets(&aftercare->ledger->store, &list, error);
    *visited = false;
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (size_t i = 0; done && !*visited && i < list.count; i++) {
            size_t index = aftercare->turns[severity]++ % list.count;
            if (list.buckets[index].finding.severity == severity)
                done = visit(aftercare, &list, index, visited, error);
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
    bool visited, done = visit_next(aftercare, &visited, error);
    ration_end(ration, aftercare->ledger);
    return done;
}

bool aftercare_finish(struct aftercare *aftercare, struct error *error)
{
    bool visited = true, done = true;
    while (done && visited)
        done = visit_next(aftercare, &visited, error);
    return done;
}
