#include "triage/verify.h"

#include "core/interrupt.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/inputs.h"
#include "triage/runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Over the reproducers of a bucket, the last of these that any gives counts.
enum finding_state { GONE, UNVERIFIED, PRESENT };
static const char *const result_names[] = {"fixed", "unverified", "present"};

struct verifier {
    const struct dossier *dossier;
    const struct verify_settings *settings;

    // The runner is kept while one reproducer after another has the same target.
    json_t *stored;
    struct target target;
    struct runner runner;
};

struct judgement {
    enum finding_state state;
    char *detail;
    uint64_t runs, schedules;
};

static bool fits(const struct replacement *replacement, const char *name)
{
    return !replacement->stored || strcmp(replacement->stored, name) == 0 ||
           strcmp(replacement->stored, path_name(name)) == 0;
}

// Inputs that are fed to the wrong program pass, and would be called fixed.
static bool check_replacement(const struct dossier *dossier, const struct replacement *replacement,
                              struct error *error)
{
    const char *found = NULL;
    for (size_t i = 0; i < dossier->count; i++)
        for (size_t j = 0; j < dossier->entries[i].reproducer_count; j++) {
            const char *name = dossier->entries[i].reproducers[j].target.name;
            if (!fits(replacement, name))
                continue;
            if (found && !replacement->stored && strcmp(found, name) != 0)
                return fail(error,
                            "--target: the reproducers are for several targets, such as %s and "
                            "%s; write OLD=NEW",
                            found, name);
            found = name;
        }
    return found ||
           fail(error, "--target: no reproducer is for %s", replacement->stored ?: "any target");
}

// As the user would name it today, so that a target that is gone is told by name.
static bool choose_target(struct verifier *verifier, struct error *error)
{
    const struct verify_settings *settings = verifier->settings;
    struct target *target = &verifier->target, chosen;
    *target = target_from_json(verifier->stored);
    target->input_seconds = settings->seconds > 0 ? settings->seconds : DEFAULT_INPUT_SECONDS;
    if (settings->defects) {
        free(target->defects);
        target->defects = *settings->defects ? text_copy(settings->defects) : NULL;
    }
    const char *name = target->name;
    for (size_t i = 0; i < settings->replacement_count; i++)
        if (fits(&settings->replacements[i], target->name))
            name = settings->replacements[i].name;
    bool done =
        target->program.count
            ? target_choose_program(&chosen, (const char *[]){name, INPUT_MARK, NULL}, error)
            : target_choose(&chosen, name, NULL, target->conditions, error);
    if (done) {
        free(target->name);
        target->name = text_copy(chosen.name);
    }
    target_free(&chosen);
    return done;
}

static void release(struct verifier *verifier)
{
    runner_close(&verifier->runner);
    target_free(&verifier->target);
    json_decref(verifier->stored);
    verifier->stored = NULL;
}

static bool prepare(struct verifier *verifier, const struct target *stored, struct error *error)
{
    json_t *json = target_to_json(stored);
    if (json_equal(json, verifier->stored)) {
        json_decref(json);
        return true;
    }
    release(verifier);
    verifier->stored = json;
    verifier->runner = (struct runner){.target = &verifier->target, .tend = runner_tend_nothing};
    return choose_target(verifier, error);
}

// Where nobody has shown that the schedule makes no difference, it may.
static bool may_depend_on_schedule(const struct entry *entry, const struct environment *own)
{
    struct explanation explanation =
        explanation_from_json(json_object_get(entry->json, "explanation"));
    struct odds odds = explanation.schedules;
    bool depends = odds.runs && !explanation.outdated
                       ? odds.shown < odds.runs || explanation.plain_schedule != SHOWING_SHOWN
                       : own->schedule_seed != 0;
    explanation_free(&explanation);
    return depends || odds.shown < odds.runs || entry->finding.kind == KIND_RACE ||
           entry->finding.kind == KIND_STREAM_RACE || entry->finding.kind == KIND_MISMATCH;
}

static const struct observation *find_own(const struct experiment *experiment,
                                          const struct entry *entry)
{
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct observation *seen = &experiment->observations[i];
        if (strcmp(signature_id(seen->finding.signature).text, entry->id) == 0)
            return seen;
    }
    return NULL;
}

// Another error ends the run, perhaps before the fault is reached. And a suspect that is new in
// the same function may be the old one, in a statement that was reworded.
static char *find_doubt(const struct verifier *verifier, const struct experiment *experiment,
                        const struct finding *sought)
{
    for (size_t i = 0; i < experiment->observation_count; i++) {
        const struct observation *seen = &experiment->observations[i];
        const struct finding *other = &seen->finding;
        if (other->severity == SEVERITY_ERROR && !proof_strength(&seen->proof) &&
            other->kind != KIND_MISMATCH)
            return text_format("another error may hide it: %s", other->signature);
        if (other->kind == sought->kind && strcmp(other->kernel ?: "", sought->kernel ?: "") == 0 &&
            !dossier_find(verifier->dossier, signature_id(other->signature).text))
            return text_format("it may have become %s", other->signature);
    }
    return NULL;
}

static const char *find_gap(const struct verifier *verifier, const struct entry *entry,
                            const struct input *input, const struct experiment *experiment,
                            const struct verdict *first)
{
    const struct finding *sought = &entry->finding;
    if (input->is_case != (verifier->runner.detectors != 0))
        return "the target now takes another kind of input";
    if (json_is_false(json_object_get(entry->json, "reproduces")))
        return "its reproducers did not show it before, either";
    if (experiment->erratic)
        return "two runs in one environment ended differently";
    if (sought->faults && (!sought->needs || *sought->needs) && !first->disturbed)
        return "the injected fault no longer fires";
    // A bundled target rightly launches nothing for an event with no data.
    bool trusted = target_is_bundled(&verifier->target) && !verifier->settings->replacement_count;
    if (!first->launches && !first->disturbed && !trusted)
        return "no kernel was launched, so nothing was checked";
    if (experiment->oracle && strstr(sought->message ?: "", "serial build") &&
        !experiment->oracle->with_serial)
        return "it could not be compared with a serial build";
    return NULL;
}

static char *word_presence(const struct observation *seen)
{
    if (!seen->varied || seen->finding.kind == KIND_MISMATCH || proof_strength(&seen->proof))
        return text_copy("a reproducer shows it");
    return text_format("found again under schedule %" PRIu64 " and the fill %s",
                       seen->environment.schedule_seed, fill_names[seen->environment.fill]);
}

// The search is spared where the plain replay shows it.
static bool replay(struct verifier *verifier, const struct entry *entry, const struct input *input,
                   struct judgement *judgement, struct error *error)
{
    struct environment own;
    struct oracle oracle = {0};
    struct verdict first = {0};
    struct experiment experiment = {.policy = &(struct policy){0}};
    experiment.oracle = entry->finding.kind == KIND_MISMATCH ? &oracle : NULL;
    runner_renew(&verifier->runner);
    verifier->runner.wants_notes = entry->finding.severity == SEVERITY_NOTE;
    bool done = input_environment(input, &own, error) &&
                runner_run(&verifier->runner, input, &first, error);
    experiment_observe(&experiment, &own, &first);
    judgement->runs = done;
    if (done && !find_own(&experiment, entry)) {
        verdict_free(&first);
        judgement->schedules = experiment.schedules =
            verifier->settings->schedules
                ?: (may_depend_on_schedule(entry, &own) ? VERIFY_SEARCH : VERIFY_GLANCE);
        if (verifier->target.placement.venue != VENUE_VIRTUAL)
            judgement->schedules = 0;
        done = runner_experiment(&verifier->runner, input, &experiment, &first, error);
        judgement->runs += 1 + experiment.runs;
    }
    const struct observation *seen = find_own(&experiment, entry);
    if (seen)
        judgement->detail = word_presence(seen);
    else if (done)
        judgement->detail = find_doubt(verifier, &experiment, &entry->finding)
                                ?: text_copy(find_gap(verifier, entry, input, &experiment, &first));
    judgement->state = seen ? PRESENT : judgement->detail ? UNVERIFIED : GONE;
    experiment_clear(&experiment);
    verdict_free(&first);
    oracle_free(&oracle);
    return done;
}

static struct judgement judge(struct verifier *verifier, const struct entry *entry,
                              const struct reproducer *reproducer)
{
    struct judgement judgement = {0};
    struct error error;
    if (prepare(verifier, &reproducer->target, &error) &&
        replay(verifier, entry, &reproducer->input, &judgement, &error))
        return judgement;
    release(verifier);
    if (judgement.state != PRESENT) {
        judgement.state = UNVERIFIED;
        judgement.detail = text_copy(error.message);
    }
    return judgement;
}

static void verify_entry(struct verifier *verifier, const struct entry *entry)
{
    struct judgement all = {.schedules = UINT64_MAX};
    for (size_t i = 0; i < entry->reproducer_count && all.state != PRESENT && !interrupt_pending();
         i++) {
        struct judgement one = judge(verifier, entry, &entry->reproducers[i]);
        all.runs += one.runs;
        all.schedules = MIN(all.schedules, one.schedules);
        free(one.state > all.state ? all.detail : one.detail);
        all.detail = one.state > all.state ? one.detail : all.detail;
        all.state = MAX(all.state, one.state);
    }
    if (!entry->reproducer_count)
        all = (struct judgement){.state = UNVERIFIED, .detail = text_copy("it has no reproducer")};
    else if (all.state == GONE && entry->back_in_logs)
        all = (struct judgement){
            .state = UNVERIFIED,
            .runs = all.runs,
            .detail = text_copy("its reproducers pass, but a log has shown it since the fix")};
    else if (all.state == GONE && !all.schedules)
        all.detail = text_format("%zu reproducer%s passed", COUNTED(entry->reproducer_count));
    else if (all.state == GONE)
        all.detail = text_format("%zu reproducer%s passed, also under %" PRIu64
                                 " other schedule%s and every fill",
                                 COUNTED(entry->reproducer_count), COUNTED(all.schedules));
    json_object_set_new(entry->json, "verification",
                        json_pack("{ss so sI}", "result", result_names[all.state], "detail",
                                  json_text(all.detail), "runs", (json_int_t)all.runs));
    free(all.detail);
}

bool verify_dossier(struct dossier *dossier, const struct verify_settings *settings,
                    struct error *error)
{
    for (size_t i = 0; i < settings->replacement_count; i++)
        if (!check_replacement(dossier, &settings->replacements[i], error))
            return false;
    struct verifier verifier = {.dossier = dossier, .settings = settings};
    for (size_t i = 0; i < dossier->count; i++)
        verify_entry(&verifier, &dossier->entries[i]);
    release(&verifier);
    return !interrupt_pending() || fail_unsupported(error, "interrupted");
}
