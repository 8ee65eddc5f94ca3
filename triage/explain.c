#include "triage/explain.h"

#include "core/text.h"
#include "triage/inputs.h"
#include "triage/needs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REPEATS 3
#define SCHEDULES 20
#define HOLDS 10

// If the plain schedule and this many others all show it, no more are tried.
#define FEW_SCHEDULES 5

struct study {
    struct runner *runner;
    struct job job;
    struct builds builds;
    const struct finding *symptom;
    struct environment own;
    uint32_t places[2]; // at which to hold threads back
    size_t place_count;
    enum factor factor; // across which a mismatch shows, once that is known
    double deadline;    // by study_clock
    bool late;
};

static double study_clock(const struct study *study)
{
    return monotonic_seconds() - study->runner->compile_seconds;
}

// The target's own faults join the input's, so that they can be varied like those.
static bool study_open(struct study *study, struct explainer *explainer,
                       const struct sample *sample, double seconds, struct error *error)
{
    bool promoted = sample->proof && proof_strength(sample->proof);
    *study = (struct study){.runner = &explainer->runner,
                            .job = {&explainer->runner, sample->input},
                            .symptom = promoted ? &sample->proof->failure : sample->finding};
    explainer->plain = *explainer->target;
    explainer->plain.inject = NULL;
    explainer->runner.target = &explainer->plain;
    explainer->runner.wants_notes = study->symptom->severity == SEVERITY_NOTE;
    study->builds = runner_builds(&study->job);
    study->deadline = study_clock(study) + seconds;

    const char *inject = explainer->target->inject;
    if (!input_environment(sample->input, &study->own, error) ||
        (inject && !environment_inject(&study->own, inject, error)))
        return false;
    study->place_count = contrast_places(sample->finding, study->places);
    if (!study->place_count && (study->places[0] = schedule_held_place(study->own.schedule_seed)))
        study->place_count = 1;
    return true;
}

static enum showing look_for(const struct finding *symptom, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (verdict->findings[i].severity == symptom->severity &&
            strcmp(verdict->findings[i].signature, symptom->signature) == 0)
            return SHOWING_SHOWN;
    return verdict_error(verdict) ? SHOWING_MASKED : SHOWING_ABSENT;
}

// A mismatch takes a second run to be seen.
static bool look_across(struct study *study, const struct environment *environment,
                        const struct verdict *verdict, enum showing *showing, struct error *error)
{
    for (enum factor factor = FACTOR_SCHEDULE; factor < FACTOR_COUNT; factor++) {
        struct finding mismatch;
        if (study->factor && factor != study->factor)
            continue;
        if (!oracle_compare(NULL, &study->builds, factor, environment, verdict, &mismatch, error))
            return false;
        if (mismatch.signature && strcmp(mismatch.signature, study->symptom->signature) == 0) {
            study->factor = factor;
            *showing = SHOWING_SHOWN;
        }
        finding_free(&mismatch);
    }
    return true;
}

static bool try_on(struct study *study, const struct subject *subject,
                   const struct environment *environment, enum showing *showing,
                   struct error *error)
{
    *showing = SHOWING_UNTRIED;
    study->late |= study_clock(study) > study->deadline;
    if (study->late)
        return true;
    struct verdict verdict;
    bool done = subject->run(subject->context, environment, &verdict, error);
    enum showing seen = look_for(study->symptom, &verdict);
    if (done && study->symptom->kind == KIND_MISMATCH)
        done = look_across(study, environment, &verdict, &seen, error);
    if (done)
        *showing = seen;
    verdict_free(&verdict);
    return done;
}

static bool try_in(struct study *study, const struct environment *environment,
                   enum showing *showing, struct error *error)
{
    return try_on(study, &study->builds.device, environment, showing, error);
}

static bool try_schedule(struct study *study, uint64_t seed, struct odds *odds, struct error *error)
{
    struct environment environment = contrast_schedule(study->own, seed);
    enum showing showing;
    bool done = try_in(study, &environment, &showing, error);
    odds->runs += showing != SHOWING_UNTRIED;
    odds->shown += showing == SHOWING_SHOWN;
    return done;
}

// The places take turns: with all else in order in one round, and shuffled in the next.
static uint64_t holding_seed(const struct study *study, uint32_t turn)
{
    uint32_t round = turn / (uint32_t)study->place_count;
    return schedule_holding(study->places[turn % study->place_count],
                            (1 + round / 2) | (round % 2 ? 0 : SCHEDULE_ONLY_HOLDS));
}

// What the reproducer has already needs no run.
static bool try_choice(struct study *study, const struct environment *environment, bool is_own,
                       enum showing *showing, struct error *error)
{
    *showing = SHOWING_SHOWN;
    return is_own || try_in(study, environment, showing, error);
}

static bool vary_choices(struct study *study, struct explanation *explanation, struct error *error)
{
    struct environment environment = contrast_schedule(study->own, 0);
    bool done = try_choice(study, &environment, !study->own.schedule_seed,
                           &explanation->plain_schedule, error);
    environment = study->own;
    for (environment.fill = 0; done && environment.fill < FILL_COUNT; environment.fill++)
        done = try_choice(study, &environment, environment.fill == study->own.fill,
                          &explanation->fills[environment.fill], error);
    environment = study->own;
    for (environment.fusing = 0; done && environment.fusing < FUSING_COUNT; environment.fusing++)
        done = try_choice(study, &environment, environment.fusing == study->own.fusing,
                          &explanation->fusings[environment.fusing], error);
    return done;
}

static bool vary_schedules(struct study *study, struct explanation *explanation,
                           struct error *error)
{
    struct odds *odds = &explanation->schedules;
    bool done = true;
    for (uint32_t seed = 1; done && seed <= SCHEDULES; seed++) {
        done = try_schedule(study, seed, odds, error);
        if (seed == FEW_SCHEDULES && odds->shown == seed &&
            explanation->plain_schedule == SHOWING_SHOWN)
            return done;
    }
    for (uint32_t turn = 0; done && study->place_count && turn < HOLDS; turn++)
        done = try_schedule(study, holding_seed(study, turn), &explanation->holds, error);
    return done;
}

static bool still_shows(void *context, const struct environment *environment, bool *shows,
                        struct error *error)
{
    enum showing showing;
    bool done = try_in(context, environment, &showing, error);
    *shows = showing == SHOWING_SHOWN;
    return done;
}

static bool vary_faults(struct study *study, struct explanation *explanation, struct error *error)
{
    bool done = needs_pare_down(still_shows, study, study->own, &explanation->needs, error);
    if (study->late) {
        free(explanation->needs);
        explanation->needs = NULL;
    }
    return done;
}

// Serial code has no checks that warn, no step budget, and no calls at which a fault could fire.
static bool vary_build(struct study *study, struct explanation *explanation, struct error *error)
{
    const struct finding *symptom = study->symptom;
    bool needs_faults = explanation->needs && *explanation->needs &&
                        !text_starts_with(explanation->needs, "capacity");
    return !study->builds.serial.run || symptom->severity != SEVERITY_ERROR ||
           symptom->kind == KIND_HANG || symptom->kind == KIND_MISMATCH || needs_faults ||
           try_on(study, &study->builds.serial, &study->own, &explanation->serial, error);
}

bool explain(struct explainer *explainer, const struct sample *sample, double seconds,
             struct explanation *explanation, struct error *error)
{
    struct study study;
    *explanation = (struct explanation){0};
    bool done = study_open(&study, explainer, sample, seconds, error);
    for (int i = 0; done && i < REPEATS; i++)
        done = try_schedule(&study, study.own.schedule_seed, &explanation->repeats, error);
    // Where equal runs differ, a run that differs in one thing tells nothing of that thing.
    bool is_steady = done && explanation->repeats.shown == REPEATS;
    if (is_steady && explainer->target->placement.venue != VENUE_VIRTUAL)
        done = vary_faults(&study, explanation, error);
    else if (is_steady)
        done = vary_choices(&study, explanation, error) &&
               vary_faults(&study, explanation, error) && vary_build(&study, explanation, error) &&
               vary_schedules(&study, explanation, error);
    explanation->complete = done && !study.late;
    if (!done)
        runner_stop(&explainer->runner);
    return done;
}

void explainer_close(struct explainer *explainer)
{
    runner_close(&explainer->runner);
}
