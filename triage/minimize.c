#include "triage/minimize.h"

#include "core/interrupt.h"
#include "core/memory.h"
#include "core/stock.h"
#include "corpus/description.h"
#include "triage/goal.h"
#include "triage/inputs.h"
#include "triage/jobs/screen.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ENCOUNTERS 16

// With less time than this, it does not pay to compile the kernels for fewer checks.
#define LEAST_LEAN_SECONDS 20

// A candidate may reach what the virtual GPU refuses. So many in a row mean that nothing runs.
#define MOST_FAILURES 20

struct session {
    struct minimization *work;
    const struct observation *goal;
    struct runner runner;
    double deadline; // by monotonic_seconds, apart from compiling
    double left;     // of the time, while the clock does not run
    bool ended;      // by the caller's `tend`
    bool broken;     // see the error
    unsigned failures;
    struct error *error;
};

static bool is_late(const struct session *session)
{
    const struct channel_state *state = session->runner.channel.state;
    return !(state && state->compilations > 0) &&
           monotonic_seconds() - session->runner.compile_seconds > session->deadline;
}

static bool tend(void *context, struct error *error)
{
    struct session *session = context;
    const struct minimization *work = session->work;
    session->ended = work->tend && !work->tend(work->context, error);
    return !session->ended && (!is_late(session) || fail(error, "the time ran out"));
}

// A new process, with the clock stopped. A framework job has one for each run anyway.
static void restart(struct session *session, const struct target *target)
{
    session->deadline = NO_TIME_LIMIT;
    if (session->runner.framework) {
        if (session->runner.target != target)
            runner_stop(&session->runner);
        session->runner.target = target;
        return;
    }
    runner_close(&session->runner);
    session->runner =
        (struct runner){.target = target,
                        .wants_notes = session->goal->finding.severity == SEVERITY_NOTE,
                        .tend = tend,
                        .context = session};
}

static bool confirm(struct session *session, const struct input *input, bool *shown)
{
    struct minimization *work = session->work;
    struct experiment experiment;
    bool done = goal_observe(session->goal, work->aimed, &session->runner, input, &experiment,
                             session->error);
    const struct observation *seen = goal_find(session->goal, &experiment);
    *shown = done && seen;
    if (*shown) {
        observation_free(&work->seen);
        work->seen = observation_copy(seen);
        json_object_clear(work->companions);
        for (size_t i = 0; i < experiment.observation_count; i++) {
            const struct finding *other = &experiment.observations[i].finding;
            if (other->severity != SEVERITY_NOTE &&
                strcmp(other->signature, seen->finding.signature) != 0)
                json_object_set_new_nocheck(work->companions, other->signature, json_true());
        }
    }
    experiment_clear(&experiment);
    return done;
}

static void note_encounter(struct minimization *work, const struct finding *finding,
                           const struct input *input)
{
    size_t i = 0;
    while (i < work->encounter_count &&
           strcmp(work->encounters[i].finding.signature, finding->signature) != 0)
        i++;
    if (i == MOST_ENCOUNTERS)
        return;
    struct encounter *encounter = i < work->encounter_count
                                      ? &work->encounters[i]
                                      : APPEND(work->encounters, work->encounter_count);
    finding_free(&encounter->finding);
    buffer_free(&encounter->input.bytes);
    *encounter = (struct encounter){finding_copy(finding), input_copy(input)};
}

static bool must_stop(const struct session *session)
{
    return session->ended || session->broken || interrupt_pending() || is_late(session);
}

static enum trial conclude(struct session *session, bool done, bool shown,
                           const struct input *candidate, const char *parts)
{
    struct minimization *work = session->work;
    work->runs++;
    session->failures = done ? 0 : session->failures + 1;
    session->broken = session->failures == MOST_FAILURES;
    if (!done && must_stop(session))
        return TRIAL_STOP;
    if (!done)
        runner_stop(&session->runner);
    if (shown && work->gained)
        work->gained(work->context, candidate, parts);
    return shown ? TRIAL_KEPT : TRIAL_LOST;
}

static bool is_expected(const struct session *session, const struct finding *error)
{
    const struct observation *goal = session->goal;
    return strcmp(error->signature, goal->finding.signature) == 0 ||
           (proof_strength(&goal->proof) &&
            !strcmp(error->signature, goal->proof.failure.signature)) ||
           json_object_get(session->work->companions, error->signature);
}

// The reproducer of a warning must not come to fail for some other reason.
static enum trial judge_quickly(void *context, const struct input *candidate, const char *parts)
{
    struct session *session = context;
    struct verdict own;
    bool shown, done = goal_is_shown(session->goal, &session->runner, candidate, &shown, &own,
                                     session->error);
    const struct finding *failure = done ? verdict_error(&own) : NULL;
    if (failure && !is_expected(session, failure)) {
        note_encounter(session->work, failure, candidate);
        shown = false;
    }
    verdict_free(&own);
    return conclude(session, done, shown, candidate, parts);
}

static enum trial judge_strictly(void *context, const struct input *candidate, const char *parts)
{
    struct session *session = context;
    runner_renew(&session->runner);
    bool shown, done = confirm(session, candidate, &shown);
    return conclude(session, done, shown, candidate, parts);
}

static bool can_be_carried(const struct input *candidate)
{
    return job_can_carry(candidate, &(struct error){0});
}

// What cannot be run is left to the judge.
static bool screen(void *context, struct screening *screening)
{
    struct session *session = context;
    bool done = job_screen(&session->runner, &session->goal->finding, screening, session->error);
    session->work->runs += screening->tried;
    if (!done)
        screening->may_show[screening->tried++] = true;
    return done || !must_stop(session);
}

// The proof of a warning and a mismatch each take several runs, which are not screened.
static struct shrink plan(struct session *session, bool is_strict)
{
    const struct observation *goal = session->goal;
    bool screens = !runner_is_quick(&session->runner) && !proof_strength(&goal->proof) &&
                   goal->finding.kind != KIND_MISMATCH;
    return (struct shrink){session->work->cabling, session,
                           is_strict ? judge_strictly : judge_quickly, screens ? screen : NULL,
                           session->runner.framework ? can_be_carried : NULL};
}

// False if it was ended from outside.
static bool search(struct session *session, struct shrink shrink)
{
    struct minimization *work = session->work;
    session->deadline = monotonic_seconds() - session->runner.compile_seconds + session->left;
    struct framework *job = session->runner.framework;
    if (job)
        job->sought = session->goal->finding.signature;
    work->complete = shrink_input(&shrink, &work->best);
    if (job)
        job->sought = NULL;
    session->left = session->deadline - monotonic_seconds() + session->runner.compile_seconds;
    return !session->ended && !session->broken &&
           (!interrupt_pending() || fail_unsupported(session->error, "interrupted"));
}

// The first run, which may have kernels to compile, is not on the clock. What fewer checks or one
// long-lived process let through may not hold; then every candidate gets the whole confirmation,
// in a process of its own.
static bool minimize(struct session *session, const struct input *input, const struct target *lean)
{
    struct minimization *work = session->work;
    struct verdict own = {0};
    bool shown;
    restart(session, work->target);
    if (!confirm(session, input, &shown))
        return false;
    if (!shown)
        return fail_unsupported(session->error, "%s does not come again when the input is rerun",
                                session->goal->finding.signature);
    // A job that forks would have to start twice more for other checks.
    if (lean->checks != work->target->checks &&
        !(session->runner.framework && runner_is_quick(&session->runner)))
        restart(session, lean);
    bool done = session->runner.framework ||
                goal_is_shown(session->goal, &session->runner, input, &shown, &own, session->error);
    verdict_free(&own);
    if (!done || (shown && !search(session, plan(session, false))))
        return false;

    restart(session, work->target);
    if (shown && !confirm(session, &work->best, &shown))
        return false;
    if (shown)
        return true;
    buffer_free(&work->best.bytes);
    work->best = input_copy(input);
    return search(session, plan(session, true));
}

struct cabling minimize_cabling(const struct target *target)
{
    struct cabling cabling;
    if (!cabling_open(&cabling, target->conditions, &(struct error){0})) {
        cabling_close(&cabling);
        cabling_open(&cabling, NULL, &(struct error){0});
    }
    return cabling;
}

bool minimize_run(struct minimization *minimization, const struct input *input,
                  const struct observation *goal, struct error *error)
{
    struct session session = {minimization, goal, .left = minimization->seconds, .error = error};
    struct target lean = *minimization->target;
    // A bundle has its kernels ready for the usual checks, and perhaps no compiler.
    if (minimization->seconds >= LEAST_LEAN_SECONDS && !installation_is_bundle())
        lean.checks = goal_checks(goal, lean.checks);
    minimization->best = input_copy(input);
    minimization->companions = json_object();
    minimization->seen = observation_copy(goal);
    minimization->confirmed = minimize(&session, input, &lean);
    minimization->complete &= minimization->confirmed;
    runner_close(&session.runner);
    return minimization->confirmed;
}

json_t *minimization_to_json(const struct minimization *minimization, const struct input *original)
{
    json_t *json = describe_input(&minimization->best, minimization->cabling);
    json_t *before = describe_input(original, minimization->cabling);
    json_object_update_new(
        json, json_pack("{sO sI sb}", "original", json_object_get(before, "contents"), "runs",
                        (json_int_t)minimization->runs, "complete", minimization->complete));
    json_decref(before);
    return json;
}

void minimization_free(struct minimization *minimization)
{
    buffer_free(&minimization->best.bytes);
    observation_free(&minimization->seen);
    json_decref(minimization->companions);
    for (size_t i = 0; i < minimization->encounter_count; i++) {
        finding_free(&minimization->encounters[i].finding);
        buffer_free(&minimization->encounters[i].input.bytes);
    }
    free(minimization->encounters);
}
