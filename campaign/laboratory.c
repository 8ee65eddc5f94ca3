#include "campaign/laboratory.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/units.h"
#include "triage/inputs.h"
#include "triage/leads.h"

#define ENGINE_NAME "experiment"

// Whether a race can do harm depends more on the input than on the seed, so each input gets few.
#define SCHEDULES_PER_INPUT 6

// The share of one core's time; and the share for a warning that has come through many runs.
#define SHARE 0.25
#define VETERAN_SHARE 0.05
#define VETERAN_TRIALS 5000

void laboratory_open(struct laboratory *laboratory, struct ledger *ledger,
                     bool (*tend)(void *context, struct error *error), void *context)
{
    *laboratory = (struct laboratory){
        .account = {.ledger = ledger},
        .compared = json_object(),
        .runner = {.target = ledger->settings->target, .tend = tend, .context = context}};
}

void laboratory_close(struct laboratory *laboratory)
{
    if (laboratory->account.ledger->settings->oracle) {
        display_clear();
        oracle_print(&laboratory->oracle, stderr);
    }
    oracle_free(&laboratory->oracle);
    json_decref(laboratory->compared);
    runner_close(&laboratory->runner);
    account_close(&laboratory->account);
}

// The least tried of those with an input.
static struct suspect *choose_suspect(const struct ledger *ledger)
{
    struct suspect *chosen = NULL;
    for (size_t i = 0; i < ledger->suspect_count; i++) {
        struct suspect *suspect = &ledger->suspects[i];
        if (suspect->is_open && suspect->candidate && (!chosen || suspect->trials < chosen->trials))
            chosen = suspect;
    }
    return chosen;
}

static bool has_open_suspect(const struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->suspect_count; i++)
        if (ledger->suspects[i].is_open)
            return true;
    return false;
}

static bool keep_proof(struct account *account, struct suspect *suspect,
                       const struct observation *observation, const struct input *input,
                       struct error *error)
{
    const struct proof *proof = &observation->proof;
    if (proof_strength(proof) <= suspect->strength)
        return true;
    double seconds = ledger_seconds(account->ledger);
    suspect->strength = proof_strength(proof);
    suspect->is_open &= suspect->strength != PROVED_BY_FAULT;
    if (policy_shows(account->ledger->settings->policy, &observation->finding))
        display_line("[%s] promoted to an error: %s\n    since it leads to %s",
                     clock_text(seconds).text, observation->finding.signature,
                     proof->failure.signature);
    return store_add_proof(account->folder, &observation->finding, proof, input, account->engine,
                           seconds, error);
}

// What the input shows in its own environment, the engine has reported.
static bool keep(struct account *account, const struct observation *observation,
                 const struct input *original, struct error *error)
{
    if (!observation->varied)
        return true;
    bool promoted = proof_strength(&observation->proof);
    struct finding seen = observation->finding;
    seen.severity = promoted ? SEVERITY_WARNING : seen.severity;
    struct input input;
    bool done = input_vary(original, &observation->environment, &input, error) &&
                (ledger_find_suspect(account->ledger, &seen) ||
                 account_add_finding(account, &seen, &input, error)) &&
                (!promoted || keep_proof(account, ledger_find_suspect(account->ledger, &seen),
                                         observation, &input, error));
    buffer_free(&input.bytes);
    return done;
}

// What takes another environment goes with all else that the input showed.
static bool keep_leads(const struct ledger *ledger, const struct experiment *experiment,
                       struct error *error)
{
    json_t *earlier = json_object();
    bool done = true;
    for (size_t i = 0; done && i < experiment->observation_count; i++) {
        const struct observation *seen = &experiment->observations[i];
        const char *signature = seen->finding.signature;
        if (json_object_size(earlier))
            done = leads_add(ledger->store.home, signature, earlier,
                             seen->varied ? LINK_OTHER_ENVIRONMENT : LINK_SAME_INPUT, error);
        json_object_set_new(earlier, signature, json_true());
    }
    json_decref(earlier);
    return done;
}

static bool record(struct laboratory *laboratory, const struct experiment *experiment,
                   const struct input *input, struct error *error)
{
    struct account *account = &laboratory->account;
    if (experiment->erratic && !laboratory->warned)
        display_line("quench: an input ended differently in two runs in one environment; what "
                     "does not repeat proves nothing");
    laboratory->warned |= experiment->erratic;
    for (size_t i = 0; i < experiment->observation_count; i++)
        if (!keep(account, &experiment->observations[i], input, error))
            return false;
    account->progress.executions += 1 + experiment->runs;
    if (experiment->aim)
        ledger_find_suspect(account->ledger, experiment->aim)->trials += experiment->runs;
    return account_save(account, error) && keep_leads(account->ledger, experiment, error) &&
           (!experiment->aim ||
            store_add_counts(account->folder, experiment->aim, 0, experiment->runs, account->engine,
                             ledger_seconds(account->ledger), error));
}

// Takes the input over. The workers go on meanwhile, and may add to the ledger.
static bool conduct(struct laboratory *laboratory, struct input *input, const struct finding *aim,
                    struct error *error)
{
    struct account *account = &laboratory->account;
    const struct campaign_settings *settings = account->ledger->settings;
    double compiled = laboratory->runner.compile_seconds;
    ration_begin(&laboratory->ration, account->ledger);
    bool done = account->folder ||
                account_open(account, account->ledger, "experiments", ENGINE_NAME, error);
    if (done) {
        struct random random = {settings->seed + account->progress.executions};
        struct experiment experiment = {.policy = settings->policy,
                                        .schedules = SCHEDULES_PER_INPUT,
                                        .seed = random_next(&random),
                                        .aim = aim,
                                        .oracle =
                                            settings->oracle && !aim ? &laboratory->oracle : NULL};
        struct verdict verdict;
        done = runner_experiment(&laboratory->runner, input, &experiment, &verdict, error);
        done = record(laboratory, &experiment, input, done ? error : &(struct error){0}) && done;
        experiment_clear(&experiment);
        verdict_free(&verdict);
    }
    ledger_free_input(input);
    ration_end(&laboratory->ration, account->ledger);
    laboratory->ration.cost -= laboratory->runner.compile_seconds - compiled;
    return done;
}

// A case of the corpus that the oracle has not had, by chance; NULL if none is left.
static struct input *choose_case(struct laboratory *laboratory)
{
    const struct ledger *ledger = laboratory->account.ledger;
    struct random random = {ledger->settings->seed + laboratory->account.progress.executions};
    const char *name, *chosen = NULL;
    const json_t *path;
    uint32_t count = 0;
    json_object_foreach (ledger->pool.paths, name, path)
        if (!json_object_get(laboratory->compared, name) && !random_below(&random, ++count))
            chosen = json_string_value(path);
    if (!chosen)
        return NULL;
    json_object_set_new_nocheck(laboratory->compared, path_name(chosen), json_true());
    struct input *input = memory_allocate(1, sizeof *input);
    if (!ledger_read_input(ledger, chosen, input, &(struct error){0})) {
        ledger_free_input(input);
        return NULL;
    }
    return input;
}

bool laboratory_work(struct laboratory *laboratory, struct error *error)
{
    struct ledger *ledger = laboratory->account.ledger;
    if (!ration_allows(&laboratory->ration, SHARE))
        return true;
    struct suspect *suspect = choose_suspect(ledger);
    bool oracle = ledger->settings->oracle;
    if (ledger->failure_count && (oracle || has_open_suspect(ledger)) &&
        (!suspect || suspect->trials))
        return conduct(laboratory, ledger->failures[--ledger->failure_count], NULL, error);
    // The oracle and the warnings take turns.
    laboratory->oracle_is_next = !suspect || !laboratory->oracle_is_next;
    struct input *compared = oracle && laboratory->oracle_is_next ? choose_case(laboratory) : NULL;
    if (compared)
        return conduct(laboratory, compared, NULL, error);
    if (!suspect ||
        (suspect->trials >= VETERAN_TRIALS && !ration_allows(&laboratory->ration, VETERAN_SHARE)))
        return true;
    struct finding aim = finding_copy(&suspect->finding);
    struct input *input = suspect->candidate;
    suspect->candidate = NULL;
    bool done = conduct(laboratory, input, &aim, error);
    finding_free(&aim);
    return done;
}
