#include "triage/pick.h"

#include "core/memory.h"
#include "core/signature.h"
#include "triage/goal.h"
#include "triage/inputs.h"
#include "triage/jobs/file.h"
#include "triage/jobs/foresight.h"

#include <string.h>

struct picking {
    struct pick *pick;
    struct runner runner;
    struct buffer others; // the signatures that were passed over, each after a newline
    uint64_t launches;
    bool settled;
};

enum fit { FITS_NOT, FITS_IN_PART, FITS_WHOLLY };

static enum fit fit_of(const struct pick *pick, const struct finding *finding)
{
    if (!pick->wanted || strcmp(finding->signature, pick->wanted) == 0 ||
        strcmp(signature_id(finding->signature).text, pick->wanted) == 0)
        return FITS_WHOLLY;
    return strstr(finding->signature, pick->wanted) ? FITS_IN_PART : FITS_NOT;
}

// A promoted warning comes before its failure, since to keep it is to keep both.
static int rank_of(const struct pick *pick, const struct observation *seen)
{
    if (!seen->finding.signature || !fit_of(pick, &seen->finding))
        return 0;
    int gravity =
        (SEVERITY_COUNT - (int)seen->finding.severity) + (int)proof_strength(&seen->proof);
    return (int)fit_of(pick, &seen->finding) * (SEVERITY_COUNT + PROVED_BY_FAULT) + gravity;
}

static void list_signature(struct buffer *list, const struct finding *finding)
{
    if (!strstr(buffer_text(list), finding->signature))
        buffer_print(list, "\n    %s", finding->signature);
}

static bool check_one_fits(const struct pick *pick, const struct experiment *experiment,
                           struct error *error)
{
    struct buffer fitting = {0};
    bool several = false;
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct finding *finding = &experiment->observations[i].finding;
        if (fit_of(pick, finding) &&
            finding->severity <= MAX(pick->goal.finding.severity, SEVERITY_WARNING)) {
            several |= strcmp(finding->signature, pick->goal.finding.signature) != 0;
            list_signature(&fitting, finding);
        }
    }
    bool good = !several || fit_of(pick, &pick->goal.finding) == FITS_WHOLLY ||
                fail(error, "--signature: several findings fit:%s", buffer_text(&fitting));
    buffer_free(&fitting);
    return good;
}

static bool take(struct pick *pick, const struct observation *seen, const struct input *input,
                 struct error *error)
{
    pick_free(pick);
    pick->goal = observation_copy(seen);
    struct environment environment = goal_environment(seen, seen->environment);
    return input_vary(input, &environment, &pick->input, error);
}

// False also once it is settled. `events` gets the number that were run.
static bool survey(struct picking *picking, const struct input *input, size_t *events,
                   struct error *error)
{
    struct pick *pick = picking->pick;
    struct oracle oracle = {0};
    struct experiment experiment = {.policy = &(struct policy){0},
                                    .oracle = pick->compares ? &oracle : NULL};
    struct verdict verdict;
    bool done = runner_experiment(&picking->runner, input, &experiment, &verdict, error);
    for (size_t i = 0; done && i < experiment.observation_count; i++) {
        const struct observation *seen = &experiment.observations[i];
        if (rank_of(pick, seen) > rank_of(pick, &pick->goal))
            done = take(pick, seen, input, error);
        else if (seen->finding.severity != SEVERITY_NOTE)
            list_signature(&picking->others, &seen->finding);
    }
    const struct finding *best = &pick->goal.finding;
    done = done && (!best->signature || check_one_fits(pick, &experiment, error));
    picking->settled = done && best->signature &&
                       best->severity <= (pick->wanted ? SEVERITY_WARNING : SEVERITY_ERROR);
    picking->launches += verdict.launches;
    *events = verdict.events;
    experiment_clear(&experiment);
    oracle_free(&oracle);
    verdict_free(&verdict);
    return done && !picking->settled;
}

static bool visit_bytes(void *context, const char *path, const struct input *input,
                        struct error *error)
{
    (void)path;
    struct picking *picking = context;
    struct input adjusted = *input;
    return picking->pick->adjust(picking->pick->context, &adjusted.environment, error) &&
           survey(picking, &adjusted, &(size_t){0}, error);
}

// An error ends a case, so the events after it run again as a case of their own.
static bool visit_case(void *context, const char *path, struct fuzz_case *whole,
                       struct error *error)
{
    (void)path;
    struct picking *picking = context;
    struct fuzz_case rest = *whole;
    struct input input = {.is_case = true};
    bool going = picking->pick->adjust(picking->pick->context, &rest.environment, error);
    for (size_t count; going && rest.event_count; rest.events += count, rest.event_count -= count) {
        case_encode(&rest, &input.bytes);
        going = survey(picking, &input, &count, error);
        count = MIN(count, rest.event_count);
    }
    buffer_free(&input.bytes);
    return going;
}

static bool fail_empty(const struct picking *picking, const struct input_walk *walk,
                       const char *path, struct error *error)
{
    if (picking->others.size)
        return fail(error, "%s: no finding fits --signature; there are:%s", path,
                    buffer_text(&picking->others));
    if (!walk->status && !picking->launches && !target_is_bundled(picking->runner.target))
        return target_fail_unchecked(picking->runner.target, error);
    fail(error, "%s: nothing was found, so there is nothing to minimise", path);
    error->status = MAX(error->status, walk->status);
    return false;
}

bool pick_from_file(struct pick *pick, const struct target *target, const char *path,
                    struct error *error)
{
    if (!file_exists(path))
        return fail_errno(error, "%s: cannot open", path);
    if (file_is_folder(path))
        return fail(error, "%s: this is a folder; name one file", path);
    struct picking picking = {pick, .runner = {.target = target,
                                               .wants_notes = pick->wanted != NULL,
                                               .tend = runner_tend_nothing}};
    struct input_walk walk = {.visit = visit_case, .context = &picking};
    struct foreseen_files file = {&path, 1, true, pick->context, pick->adjust};
    bool done =
        runner_start(&picking.runner, error) && foresee_files(&picking.runner, &file, error);
    walk.admits = target_is_job(target) ? job_can_carry_case : NULL;
    walk.visit_bytes = picking.runner.detectors ? NULL : visit_bytes;
    done = done && (inputs_walk(&walk, path, error) || picking.settled) &&
           (pick->goal.finding.signature || fail_empty(&picking, &walk, path, error));
    runner_close(&picking.runner);
    buffer_free(&picking.others);
    return done;
}

void pick_free(struct pick *pick)
{
    buffer_free(&pick->input.bytes);
    observation_free(&pick->goal);
}
