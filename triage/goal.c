#include "triage/goal.h"

#include "triage/inputs.h"

#include <string.h>

static bool is_named(const struct finding *finding, const char *signature)
{
    return finding && finding->signature && strcmp(finding->signature, signature) == 0;
}

// It lends the strings.
static struct finding as_warning(const struct observation *goal)
{
    struct finding warning = goal->finding;
    warning.severity = SEVERITY_WARNING;
    return warning;
}

static bool plain_side_fails(const struct proof *proof)
{
    return proof->environment.fill != proof->control.fill ? proof->environment.fill == FILL_ZERO
                                                          : !proof->environment.schedule_seed;
}

struct environment goal_environment(const struct observation *goal, struct environment shown_in)
{
    if (!proof_strength(&goal->proof))
        return shown_in;
    return plain_side_fails(&goal->proof) ? goal->proof.control : goal->proof.environment;
}

bool goal_input(const struct observation *goal, const struct input *input, struct input *varied,
                struct error *error)
{
    struct environment own;
    *varied = (struct input){0};
    if (!input_environment(input, &own, error))
        return false;
    own = goal_environment(goal, own);
    return input_vary(input, &own, varied, error);
}

bool goal_observe(const struct observation *goal, bool aimed, struct runner *runner,
                  const struct input *input, struct experiment *experiment, struct error *error)
{
    static const struct policy usual;
    struct finding warning = as_warning(goal);
    struct oracle oracle = {0};
    struct verdict verdict = {0};
    struct environment own;
    bool promoted = proof_strength(&goal->proof), mismatch = goal->finding.kind == KIND_MISMATCH;
    *experiment = (struct experiment){.policy = &usual,
                                      .aim = promoted && aimed ? &warning : NULL,
                                      .oracle = mismatch ? &oracle : NULL};
    bool done;
    if (promoted || mismatch) {
        done = runner_experiment(runner, input, experiment, &verdict, error);
    } else {
        done = input_environment(input, &own, error) && runner_run(runner, input, &verdict, error);
        experiment_observe(experiment, &own, &verdict);
    }
    experiment->aim = NULL;
    experiment->oracle = NULL;
    oracle_free(&oracle);
    verdict_free(&verdict);
    return done;
}

const struct observation *goal_find(const struct observation *goal,
                                    const struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct observation *seen = &experiment->observations[i];
        if (is_named(&seen->finding, goal->finding.signature) &&
            seen->finding.severity == goal->finding.severity &&
            proof_strength(&seen->proof) == proof_strength(&goal->proof))
            return seen;
    }
    return NULL;
}

static bool is_proved_again(const struct observation *goal, struct job *job, bool *shown,
                            struct verdict *own, struct error *error)
{
    const char *failure = goal->proof.failure.signature;
    struct finding warning = as_warning(goal);
    struct subject subject = runner_builds(job).device;
    struct environment environment;
    if (!input_environment(job->input, &environment, error) ||
        !subject.run(subject.context, &environment, own, error))
        return false;
    if (proof_strength(&goal->proof) == PROVED_BY_FAULT && !plain_side_fails(&goal->proof) &&
        !is_named(verdict_error(own), failure))
        return true;

    struct verdict reference;
    struct contrast contrast = {subject, factor_of(&warning),
                                contrast_plain(environment, factor_of(&warning)), &reference};
    bool done = subject.run(subject.context, &contrast.plain, &reference, error);
    struct proof proof = contrast_compare(&contrast, &environment, own);
    *shown =
        done && is_named(&proof.failure, failure) &&
        (verdict_warning(own, warning.signature) || verdict_warning(&reference, warning.signature));
    proof_free(&proof);
    verdict_free(&reference);
    return done;
}

bool goal_is_shown(const struct observation *goal, struct runner *runner, const struct input *input,
                   bool *shown, struct verdict *own, struct error *error)
{
    *shown = false;
    *own = (struct verdict){0};
    if (proof_strength(&goal->proof))
        return is_proved_again(goal, &(struct job){runner, input}, shown, own, error);
    if (goal->finding.kind == KIND_MISMATCH) {
        struct experiment experiment;
        bool done = goal_observe(goal, false, runner, input, &experiment, error);
        *shown = done && goal_find(goal, &experiment);
        experiment_clear(&experiment);
        return done;
    }
    if (!runner_run(runner, input, own, error))
        return false;
    for (size_t i = 0; i < own->finding_count; i++)
        *shown |= own->findings[i].severity == goal->finding.severity &&
                  is_named(&own->findings[i], goal->finding.signature);
    return true;
}

check_set goal_checks(const struct observation *goal, check_set checks)
{
    static const check_set by_kind[KIND_COUNT] = {[KIND_RACE] = CHECK_BIT(CHECK_RACE),
                                                  [KIND_STREAM_RACE] = CHECK_BIT(CHECK_STREAM_RACE),
                                                  [KIND_UNINITIALIZED] =
                                                      CHECK_BIT(CHECK_UNINITIALIZED),
                                                  [KIND_LEAK] = CHECK_BIT(CHECK_LEAK),
                                                  [KIND_NAN] = CHECK_BIT(CHECK_NAN)};
    check_set ending = CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG) | CHECK_BIT(CHECK_BARRIER);
    return checks & (ending | by_kind[goal->finding.kind]);
}
