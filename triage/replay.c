#include "triage/replay.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/explain.h"
#include "triage/inputs.h"
#include "triage/nan_origin.h"
#include "triage/needs.h"
#include "triage/runner.h"

#define EXPLAINING_SECONDS 120

struct session {
    struct replay *replay;
    struct runner runner;
    struct needs needs;
    struct nan_tracer tracer;
    struct explainer explainer;
    json_t *explained; // the signatures, each with its severity
    bool saw_data;
};

static bool find_needs(struct session *session, const struct input *input,
                       struct observation *observation, struct error *error)
{
    if (!policy_shows(session->replay->policy, &observation->finding))
        return true;
    struct input varied;
    bool done = input_vary(input, &observation->environment, &varied, error) &&
                needs_find(&session->needs, &varied, &observation->finding, error);
    buffer_free(&varied.bytes);
    return done;
}

static bool explain_once(struct session *session, const struct input *input,
                         struct observation *observation, struct error *error)
{
    const struct finding *finding = &observation->finding;
    const json_t *earlier = json_object_get(session->explained, finding->signature);
    if (!session->replay->explains || !policy_shows(session->replay->policy, finding) ||
        (earlier && json_integer_value(earlier) <= finding->severity))
        return true;
    json_object_set_new_nocheck(session->explained, finding->signature,
                                json_integer(finding->severity));
    struct input varied;
    bool done =
        input_vary(input, &observation->environment, &varied, error) &&
        explain(&session->explainer, &(struct sample){&varied, finding, &observation->proof},
                EXPLAINING_SECONDS, &observation->explanation, error);
    buffer_free(&varied.bytes);
    return done;
}

static bool replay_input(struct session *session, const char *path, const struct input *input,
                         struct error *error)
{
    struct replay *replay = session->replay;
    struct experiment experiment = {
        .policy = replay->policy, .schedules = replay->schedules, .oracle = replay->oracle};
    struct verdict verdict;
    bool done = runner_experiment(&session->runner, input, &experiment, &verdict, error) ||
                fail_within(error, "%s", path);
    for (size_t i = 0; i < experiment.observation_count; i++) {
        struct observation *seen = &experiment.observations[i];
        seen->finding.input = text_copy(path);
        done = done && find_needs(session, input, seen, error) &&
               explain_once(session, input, seen, error);
        if (done)
            nan_tracer_explain(&session->tracer, session->runner.target, input, &seen->environment,
                               &seen->finding);
    }
    if (replay->tell(replay->context, &experiment))
        replay->status = EXIT_FINDINGS;
    firings_name_input(&replay->firings, path);
    replay->events += verdict.events;
    replay->launches += verdict.launches;
    experiment_clear(&experiment);
    verdict_free(&verdict);
    return done;
}

static bool replay_bytes(void *context, const char *path, const struct input *input,
                         struct error *error)
{
    struct session *session = context;
    struct input adjusted = *input;
    return session->replay->adjust(session->replay->context, &adjusted.environment, error) &&
           replay_input(session, path, &adjusted, error);
}

// An error ends a case, so the events after it run again as a case of their own.
static bool replay_case(void *context, const char *path, struct fuzz_case *whole,
                        struct error *error)
{
    struct session *session = context;
    const struct replay *replay = session->replay;
    for (size_t i = 0; i < whole->event_count; i++)
        session->saw_data |= event_size(&whole->events[i]) > 0;
    struct fuzz_case rest = *whole;
    struct input input = {.is_case = true};
    bool done = replay->adjust(replay->context, &rest.environment, error);
    while (done && rest.event_count) {
        uint64_t before = replay->events;
        case_encode(&rest, &input.bytes);
        done = replay_input(session, path, &input, error);
        size_t count = MIN(replay->events - before, rest.event_count);
        rest.events += count;
        rest.event_count -= count;
    }
    buffer_free(&input.bytes);
    return done;
}

bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error)
{
    replay->unreadable = json_array();
    struct session session = {.replay = replay,
                              .needs.target = target,
                              .explainer.target = target,
                              .explained = json_object()};
    struct input_walk walk = {
        .visit = replay_case, .context = &session, .unreadable = replay->unreadable};
    bool done = runner_open(&session.runner, target, error);
    session.runner.firings = &replay->firings;
    replay->takes_bytes = !session.runner.detectors;
    walk.visit_bytes = replay->takes_bytes ? replay_bytes : NULL;
    session.runner.wants_notes = replay->policy->shows_notes;
    for (size_t i = 0; done && i < path_count; i++)
        done = inputs_walk(&walk, paths[i], error);
    runner_close(&session.runner);
    needs_close(&session.needs);
    explainer_close(&session.explainer);
    json_decref(session.explained);
    nan_tracer_close(&session.tracer);
    if (replay->status != EXIT_FINDINGS || walk.status != EXIT_BAD_INPUT)
        replay->status = MAX(replay->status, walk.status);
    if (!done || replay->status)
        return done;
    if (!replay->events)
        return fail(error, "%s: there is no %s to replay", paths[0],
                    replay->takes_bytes ? "file" : "event");
    if (replay->launches || firings_any(&replay->firings))
        return true;
    if (!target_is_bundled(target))
        return target_fail_unchecked(target, error);
    // A bundled target rightly launches nothing for an event with no data.
    return !session.saw_data ||
           fail_unsupported(error, "no kernel was checked: these events hold no FED that %s reads",
                            target->name);
}
