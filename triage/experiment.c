#include "triage/experiment.h"

#include "core/memory.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

// One schedule in this many holds nothing back: blocks and streams have their order too.
#define PLAIN_SEED_PERIOD 3

// A mismatch across fusings or builds must show this many times more.
#define MISMATCH_REPEATS 2

// The runs that vary one factor.
struct series {
    struct experiment *experiment;
    struct contrast contrast;
    json_t *judged; // the signatures of the failures whose cause has been sought
    uint32_t *places;
    size_t place_count;
    uint64_t holds; // so far
    struct random random;
};

struct observation observation_copy(const struct observation *observation)
{
    struct observation copy = *observation;
    copy.finding = finding_copy(&observation->finding);
    copy.proof.failure = finding_copy(&observation->proof.failure);
    copy.explanation = (struct explanation){0};
    return copy;
}

void observation_free(struct observation *observation)
{
    finding_free(&observation->finding);
    proof_free(&observation->proof);
    explanation_free(&observation->explanation);
}

static bool is_same(const struct finding *finding, const struct observation *observation)
{
    bool promoted = proof_strength(&observation->proof);
    return finding->severity == (promoted ? SEVERITY_WARNING : observation->finding.severity) &&
           strcmp(finding->signature, observation->finding.signature) == 0;
}

static struct observation *find(const struct experiment *experiment, const struct finding *finding)
{
    for (size_t i = 0; i < experiment->observation_count; i++)
        if (is_same(finding, &experiment->observations[i]))
            return &experiment->observations[i];
    return NULL;
}

static struct observation *observe(struct experiment *experiment, const struct finding *finding,
                                   const struct environment *environment)
{
    struct observation *observation = find(experiment, finding);
    if (!observation) {
        observation = APPEND(experiment->observations, experiment->observation_count);
        *observation = (struct observation){.finding = finding_copy(finding),
                                            .environment = *environment,
                                            .varied = experiment->runs > 0};
    }
    return observation;
}

void experiment_observe(struct experiment *experiment, const struct environment *own,
                        const struct verdict *first)
{
    for (size_t i = 0; i < first->finding_count; i++)
        observe(experiment, &first->findings[i], own);
}

static bool run_and_observe(void *context, const struct environment *environment,
                            struct verdict *verdict, struct error *error)
{
    struct experiment *experiment = context;
    if (!experiment->subject.run(experiment->subject.context, environment, verdict, error))
        return false;
    experiment->runs++;
    experiment_observe(experiment, environment, verdict);
    return true;
}

static void promote(struct experiment *experiment, struct culprit *culprit)
{
    struct observation *observation =
        observe(experiment, culprit->warning, &culprit->proof.environment);
    if (proof_strength(&culprit->proof) <= proof_strength(&observation->proof))
        return;
    proof_free(&observation->proof);
    observation->proof = culprit->proof;
    observation->environment = culprit->proof.environment;
    observation->finding.severity = SEVERITY_ERROR;
    observation->varied = true;
    culprit->proof = (struct proof){0};
}

static bool judge(struct series *series, const struct verdict *verdict,
                  const struct proof *difference, struct error *error)
{
    struct experiment *experiment = series->experiment;
    struct blame blame;
    json_object_set_new_nocheck(series->judged, difference->failure.signature, json_true());
    bool done = contrast_blame(&series->contrast, verdict, difference, &blame, error);
    experiment->erratic = blame.erratic;
    if (done && !blame.erratic) {
        for (size_t i = 0; i < blame.culprit_count; i++)
            promote(experiment, &blame.culprits[i]);
        // A failure that no one warning explains stands by itself. A fault does so already.
        if (!blame.culprit_count)
            observe(experiment, &difference->failure, &difference->environment);
    }
    blame_free(&blame);
    return done;
}

static bool weigh(struct series *series, const struct environment *environment,
                  const struct verdict *verdict, struct error *error)
{
    struct proof difference = contrast_compare(&series->contrast, environment, verdict);
    bool done = !proof_strength(&difference) ||
                json_object_get(series->judged, difference.failure.signature) ||
                judge(series, verdict, &difference, error);
    proof_free(&difference);
    return done;
}

static void add_places(struct series *series, const struct finding *warning)
{
    uint32_t places[2];
    for (size_t i = 0, count = contrast_places(warning, places); i < count; i++) {
        size_t known = 0;
        while (known < series->place_count && series->places[known] != places[i])
            known++;
        if (known == series->place_count)
            *APPEND(series->places, series->place_count) = places[i];
    }
}

// Any run may have shown another race.
static void gather_places(struct series *series)
{
    const struct experiment *experiment = series->experiment;
    if (experiment->aim)
        add_places(series, experiment->aim);
    for (size_t i = 0; !experiment->aim && i < experiment->observation_count; i++) {
        const struct finding *finding = &experiment->observations[i].finding;
        if (factor_of(finding) && policy_shows(experiment->policy, finding))
            add_places(series, finding);
    }
}

// The places are held in turn: with all else in order in one round, and shuffled in the next.
static uint64_t next_seed(struct series *series, uint64_t turn)
{
    uint32_t number = 1 + random_below(&series->random, 1 << 30);
    gather_places(series);
    if (!series->place_count || turn % PLAIN_SEED_PERIOD == PLAIN_SEED_PERIOD - 1)
        return number;
    uint64_t hold = series->holds++;
    return schedule_holding(series->places[hold % series->place_count],
                            hold / series->place_count % 2 ? number : number | SCHEDULE_ONLY_HOLDS);
}

static struct environment next_environment(struct series *series, uint64_t turn)
{
    struct environment environment = series->contrast.plain;
    if (series->contrast.factor == FACTOR_SCHEDULE)
        return contrast_schedule(environment, next_seed(series, turn));
    environment.fill = (enum fill)(FILL_ZERO + 1 + turn);
    return environment;
}

static bool is_over(const struct experiment *experiment)
{
    const struct observation *aim = experiment->aim ? find(experiment, experiment->aim) : NULL;
    return experiment->erratic || (aim && proof_strength(&aim->proof) == PROVED_BY_FAULT);
}

static bool try_others(struct series *series, struct error *error)
{
    struct experiment *experiment = series->experiment;
    uint64_t turns = experiment->schedules;
    if (turns && series->contrast.factor == FACTOR_FILL)
        turns = FILL_COUNT - 1;
    bool done = true;
    for (uint64_t turn = 0; done && turn < turns && !is_over(experiment); turn++) {
        struct environment environment = next_environment(series, turn);
        struct verdict verdict;
        done = run_and_observe(experiment, &environment, &verdict, error) &&
               weigh(series, &environment, &verdict, error);
        verdict_free(&verdict);
    }
    return done;
}

static bool vary(struct experiment *experiment, enum factor factor, const struct environment *own,
                 const struct verdict *first, struct error *error)
{
    struct series series = {
        .experiment = experiment,
        .contrast = {{run_and_observe, experiment}, factor, .plain = *own, .reference = first},
        .judged = json_object(),
        .random = {experiment->seed}};
    struct environment *plain = &series.contrast.plain;
    *plain = contrast_plain(*own, factor);

    struct verdict reference = {0};
    bool done = true;
    if (plain->schedule_seed != own->schedule_seed || plain->fill != own->fill) {
        series.contrast.reference = &reference;
        done = run_and_observe(experiment, plain, &reference, error) &&
               weigh(&series, own, first, error);
    }
    done = done && try_others(&series, error);
    verdict_free(&reference);
    json_decref(series.judged);
    free(series.places);
    return done;
}

// `verdict` is NULL if this environment has yet to be run.
static bool ask_oracle(struct experiment *experiment, struct oracle *oracle, enum factor factor,
                       const struct environment *environment, const struct verdict *verdict,
                       struct finding *mismatch, struct error *error)
{
    struct builds builds = {{run_and_observe, experiment}, experiment->serial};
    struct verdict fresh = {0};
    *mismatch = (struct finding){0};
    bool done = (verdict || run_and_observe(experiment, environment, &fresh, error)) &&
                oracle_compare(oracle, &builds, factor, environment, verdict ? verdict : &fresh,
                               mismatch, error);
    verdict_free(&fresh);
    return done;
}

static bool seek_mismatch(struct experiment *experiment, enum factor factor,
                          const struct environment *environment, const struct verdict *verdict,
                          struct error *error)
{
    struct finding mismatch, again;
    bool done =
        ask_oracle(experiment, experiment->oracle, factor, environment, verdict, &mismatch, error);
    for (int i = 0; done && mismatch.signature && !experiment->erratic && i < MISMATCH_REPEATS;
         i++) {
        done = ask_oracle(experiment, NULL, factor, environment, NULL, &again, error);
        experiment->erratic =
            done && (!again.signature || strcmp(again.signature, mismatch.signature) != 0);
        finding_free(&again);
    }
    if (done && mismatch.signature && !experiment->erratic)
        observe(experiment, &mismatch, environment)->varied = true;
    finding_free(&mismatch);
    return done;
}

static bool consult_oracle(struct experiment *experiment, const struct environment *own,
                           const struct verdict *first, struct error *error)
{
    bool done = seek_mismatch(experiment, FACTOR_BUILD, own, first, error);
    struct environment fused = *own;
    for (fused.fusing = 0; done && !experiment->erratic && fused.fusing < FUSING_NONE;
         fused.fusing++)
        done = seek_mismatch(experiment, FACTOR_FUSING, &fused,
                             fused.fusing == own->fusing ? first : NULL, error);
    return done;
}

static bool is_called_for(const struct experiment *experiment, enum factor factor,
                          const struct environment *own, const struct verdict *first)
{
    if (experiment->aim)
        return factor_of(experiment->aim) == factor;
    // A fault may have come before its race was seen, but a schedule that holds is aimed at one.
    bool called_for = experiment->schedules || (factor == FACTOR_SCHEDULE && verdict_error(first) &&
                                                schedule_held_place(own->schedule_seed));
    for (size_t i = 0; i < first->finding_count; i++)
        called_for |= factor_of(&first->findings[i]) == factor &&
                      policy_shows(experiment->policy, &first->findings[i]);
    return called_for;
}

bool experiment_compares(const struct experiment *experiment, const struct environment *own)
{
    return experiment->schedules || experiment->oracle || own->schedule_seed ||
           own->fill != FILL_ZERO;
}

bool experiment_run(struct experiment *experiment, const struct environment *own,
                    const struct verdict *first, struct error *error)
{
    bool done = true;
    for (enum factor factor = FACTOR_SCHEDULE; done && factor <= FACTOR_FILL; factor++)
        if (!is_over(experiment) && is_called_for(experiment, factor, own, first))
            done = vary(experiment, factor, own, first, error);
    return done && (!experiment->oracle || is_over(experiment) ||
                    consult_oracle(experiment, own, first, error));
}

void experiment_clear(struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->observation_count; i++)
        observation_free(&experiment->observations[i]);
    free(experiment->observations);
    experiment->observations = NULL;
    experiment->observation_count = experiment->runs = 0;
    experiment->erratic = false;
}
