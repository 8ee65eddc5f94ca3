#include "campaign/minimizing.h"

#include "campaign/display.h"
#include "core/json.h"
#include "core/units.h"
#include "triage/goal.h"
#include "triage/inputs.h"
#include "triage/leads.h"

#define WORKER_NAME "minimizer"

bool minimizing_is_due(const struct bucket *bucket)
{
    return !json_is_true(json_object_get(bucket->minimal, "complete")) &&
           bucket->reproduction != REPRODUCTION_FAILED && !finding_is_host_hang(&bucket->finding);
}

static bool keep_encounters(struct account *account, const struct minimization *work,
                            struct error *error)
{
    json_t *met = json_object();
    bool done = true;
    for (size_t i = 0; done && i < work->encounter_count; i++) {
        const struct encounter *encounter = &work->encounters[i];
        json_object_set_new(met, encounter->finding.signature, json_true());
        done = ledger_knows_error(account->ledger, encounter->finding.signature) ||
               account_add_finding(account, &encounter->finding, &encounter->input, error);
    }
    const char *folder = account->ledger->store.home, *signature = work->seen.finding.signature;
    done = done && leads_add(folder, signature, work->companions, LINK_SAME_INPUT, error) &&
           leads_add(folder, signature, met, LINK_SHRINKING, error);
    json_decref(met);
    return done;
}

// Over all turns.
static json_t *summarise(const struct minimization *work, const struct bucket *bucket,
                         const struct input *original)
{
    json_t *json = minimization_to_json(work, original);
    if (json_object_get(bucket->minimal, "original"))
        json_object_set(json, "original", json_object_get(bucket->minimal, "original"));
    uint64_t runs = work->runs + json_get_count(bucket->minimal, "runs");
    json_object_set_new(json, "runs", json_integer((json_int_t)runs));
    return json;
}

static bool keep_best(struct account *account, struct minimization *work,
                      const struct bucket *bucket, const struct input *original,
                      struct error *error)
{
    struct ledger *ledger = account->ledger;
    struct bucket minimal = {.finding = work->seen.finding,
                             .proof = work->seen.proof,
                             .engine = bucket->engine,
                             .found_after = ledger_seconds(ledger),
                             .minimal = summarise(work, bucket, original)};
    struct input best;
    bool done = input_vary(&work->best, &work->seen.environment, &best, error);
    if (proof_strength(&minimal.proof)) {
        minimal.found_after = bucket->promoted_after;
    } else if (done && minimal.finding.kind != KIND_MISMATCH) {
        needs_find(&ledger->needs, &best, &work->seen.finding, &(struct error){0});
        minimal.finding = work->seen.finding;
    }
    done = done && store_add_minimal(account->folder, &minimal, &best, error);
    const json_t *phrases = json_object_get(minimal.minimal, "description");
    if (done && work->complete)
        display_line("[%s] minimised to %s: %s", clock_text(ledger_seconds(ledger)).text,
                     json_string_value(json_array_get(phrases, 0)), bucket->finding.signature);
    json_decref(minimal.minimal);
    buffer_free(&best.bytes);
    return done;
}

bool minimizing_take(struct ledger *ledger, struct minimization work, const struct bucket *bucket,
                     const struct input *reproducer, struct error *error)
{
    const struct observation goal = {.finding = bucket->finding, .proof = bucket->proof};
    struct cabling cabling = minimize_cabling(ledger->settings->target);
    struct account account = {0};
    struct input input;
    work.target = ledger->settings->target;
    work.cabling = &cabling;
    work.aimed = true;
    bool done = goal_input(&goal, reproducer, &input, error) &&
                minimize_run(&work, &input, &goal, error) &&
                account_open(&account, ledger, WORKER_NAME, WORKER_NAME, error) &&
                keep_best(&account, &work, bucket, &input, error) &&
                keep_encounters(&account, &work, error);
    account_close(&account);
    minimization_free(&work);
    buffer_free(&input.bytes);
    cabling_close(&cabling);
    return done;
}
