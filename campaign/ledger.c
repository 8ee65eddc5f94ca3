#include "campaign/ledger.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "core/units.h"
#include "triage/contrast.h"

#include <stdlib.h>
#include <string.h>

#define WAITING_FAILURES 16

// As report_to_finding has them.
#define REFUSAL_WORDS "unsupported by the virtual GPU"

static struct input *copy_input(const struct input *input)
{
    struct input copy = input_copy(input);
    return memory_copy(&copy, sizeof copy);
}

bool ledger_read_input(const struct ledger *ledger, const char *path, struct input *input,
                       struct error *error)
{
    bool done = input_read(path, input, error);
    input->is_case = ledger->detectors;
    return done;
}

void ledger_free_input(struct input *input)
{
    if (input)
        buffer_free(&input->bytes);
    free(input);
}

bool ledger_knows_error(const struct ledger *ledger, const char *signature)
{
    for (size_t i = 0; i < json_array_size(ledger->signatures); i++)
        if (strcmp(json_string_value(json_array_get(ledger->signatures, i)), signature) == 0)
            return true;
    return false;
}

struct suspect *ledger_find_suspect(const struct ledger *ledger, const struct finding *finding)
{
    for (size_t i = 0; i < ledger->suspect_count; i++)
        if (ledger->suspects[i].finding.severity == finding->severity &&
            strcmp(ledger->suspects[i].finding.signature, finding->signature) == 0)
            return &ledger->suspects[i];
    return NULL;
}

static struct suspect *add_suspect(struct ledger *ledger, const struct finding *finding)
{
    struct suspect *suspect = APPEND(ledger->suspects, ledger->suspect_count);
    suspect->finding = finding_copy(finding);
    suspect->is_open = factor_of(finding) && policy_shows(ledger->settings->policy, finding);
    return suspect;
}

// A warning that the last run had no time for starts from its reproducer.
static bool recall_suspect(struct ledger *ledger, const struct bucket *bucket, struct error *error)
{
    struct finding finding = bucket->finding;
    finding.severity = MAX(finding.severity, SEVERITY_WARNING);
    struct suspect *suspect = add_suspect(ledger, &finding);
    suspect->strength = proof_strength(&bucket->proof);
    suspect->trials = bucket->trials;
    suspect->is_open &= suspect->strength != PROVED_BY_FAULT;
    if (!suspect->is_open || suspect->trials || !finding.input)
        return true;
    suspect->candidate = memory_allocate(1, sizeof *suspect->candidate);
    bool done = ledger_read_input(ledger, finding.input, suspect->candidate, error);
    return done || !file_exists(finding.input); // Another member may have found a smaller one.
}

static void forget_findings(struct ledger *ledger)
{
    json_decref(ledger->signatures);
    for (size_t i = 0; i < ledger->suspect_count; i++) {
        finding_free(&ledger->suspects[i].finding);
        ledger_free_input(ledger->suspects[i].candidate);
    }
    free(ledger->suspects);
    for (size_t i = 0; i < ledger->failure_count; i++)
        ledger_free_input(ledger->failures[i]);
    free(ledger->failures);
    ledger->suspects = NULL;
    ledger->failures = NULL;
    ledger->suspect_count = ledger->failure_count = ledger->announced = 0;
}

bool ledger_recall(struct ledger *ledger, struct error *error)
{
    forget_findings(ledger);
    ledger->signatures = json_array();
    struct bucket_list list = {0};
    bool done = store_read_buckets(&ledger->store, &list, error);
    for (size_t i = 0; done && i < list.count; i++) {
        const struct bucket *bucket = &list.buckets[i];
        ledger->announced += policy_shows(ledger->settings->policy, &bucket->finding);
        if (bucket->finding.severity == SEVERITY_ERROR && !proof_strength(&bucket->proof))
            json_array_append_new(ledger->signatures, json_string(bucket->finding.signature));
        else
            done = recall_suspect(ledger, bucket, error);
    }
    bucket_list_free(&list);
    return done;
}

bool ledger_open(struct ledger *ledger, const struct campaign_settings *settings,
                 unsigned detectors, struct error *error)
{
    struct progress earlier = {0};
    *ledger = (struct ledger){
        .settings = settings, .needs.target = settings->target, .detectors = detectors};
    bool done = store_claim_member(&ledger->store, settings->folder, settings->member,
                                   settings->target, error) &&
                store_read_progress(&ledger->store, &earlier, error) &&
                pool_open(&ledger->pool, &ledger->store, error) && ledger_recall(ledger, error);
    ledger->earlier_seconds = earlier.seconds;
    return done;
}

void ledger_close(struct ledger *ledger)
{
    store_close(&ledger->store);
    needs_close(&ledger->needs);
    pool_close(&ledger->pool);
    forget_findings(ledger);
    free(ledger->refusal);
    *ledger = (struct ledger){0};
}

bool ledger_note_refusal(struct ledger *ledger, const struct error *error)
{
    const char *refusal = strstr(error->message, REFUSAL_WORDS);
    if (refusal) {
        free(ledger->refusal);
        ledger->refusal = text_copy(refusal);
    }
    return refusal;
}

double ledger_seconds(const struct ledger *ledger)
{
    return ledger->earlier_seconds + (ledger->start > 0 ? monotonic_seconds() - ledger->start : 0);
}

bool account_open(struct account *account, struct ledger *ledger, const char *name,
                  const char *engine, struct error *error)
{
    *account = (struct account){
        .ledger = ledger, .engine = engine, .folder = store_worker_folder(&ledger->store, name)};
    char *corpus = path_join(account->folder, CORPUS_FOLDER);
    bool done = file_make_folder(corpus, error) &&
                progress_read(account->folder, &account->progress, error);
    free(corpus);
    return done;
}

void account_close(struct account *account)
{
    free(account->folder);
    *account = (struct account){0};
}

bool account_save(struct account *account, struct error *error)
{
    const struct pool *pool = &account->ledger->pool;
    account->progress.corpus = 0;
    for (size_t i = 0; i < pool->count; i++)
        account->progress.corpus += pool_case_is_of(&pool->cases[i], account->folder);
    account->progress.seconds = ledger_seconds(account->ledger);
    return progress_write(account->folder, &account->progress, error);
}

bool account_add_case(struct account *account, const struct input *input, struct error *error)
{
    return pool_add(&account->ledger->pool, account->folder, input, error);
}

bool ledger_import_case(struct ledger *ledger, const struct input *input, struct error *error)
{
    if (!input->bytes.size || input->bytes.size > FUZZ_INPUT_LIMIT)
        return true;
    struct account account;
    bool done = account_open(&account, ledger, IMPORTS_WORKER, IMPORTS_WORKER, error) &&
                account_add_case(&account, input, error);
    account_close(&account);
    return done;
}

// Each is true if the signature is new.
static bool enter_suspect(struct ledger *ledger, const struct finding *finding,
                          const struct input *input)
{
    struct suspect *known = ledger_find_suspect(ledger, finding);
    struct suspect *suspect = known ? known : add_suspect(ledger, finding);
    if (suspect->is_open && !suspect->candidate)
        suspect->candidate = copy_input(input);
    return !known;
}

static bool enter_error(struct ledger *ledger, const struct finding *finding,
                        const struct input *input)
{
    // Bytes that fail under one environment are still worth mutating under the others.
    if (environment_is_default(&input->environment))
        pool_withdraw(&ledger->pool, store_case_name(input).text);

    if (ledger_knows_error(ledger, finding->signature))
        return false;
    json_array_append_new(ledger->signatures, json_string(finding->signature));
    // A hang would cost its whole limit in each run.
    if (ledger->failure_count < WAITING_FAILURES && finding->kind != KIND_HANG)
        *APPEND(ledger->failures, ledger->failure_count) = copy_input(input);
    return true;
}

// Replays are spent only on the reproducer that a report will show. If they cannot be made, as
// when the campaign is being interrupted, the finding is stored all the same. No worker is tended
// meanwhile, so a kernel's hang, which takes the whole step budget each time, waits for minimising.
static bool store_with_needs(struct account *account, const struct finding *finding,
                             const struct input *input, double seconds, struct error *error)
{
    struct ledger *ledger = account->ledger;
    struct finding explained = finding_copy(finding);
    bool waits = finding->kind == KIND_HANG && !finding_is_host_hang(finding);
    if (!waits && policy_shows(ledger->settings->policy, finding) &&
        store_would_lead(account->folder, finding, input))
        needs_find(&ledger->needs, input, &explained, &(struct error){0});
    bool done =
        store_add_crash(account->folder, &explained, input, account->engine, seconds, error);
    finding_free(&explained);
    return done;
}

bool account_add_finding(struct account *account, const struct finding *finding,
                         const struct input *input, struct error *error)
{
    struct ledger *ledger = account->ledger;
    double seconds = ledger_seconds(ledger);
    if (!store_with_needs(account, finding, input, seconds, error))
        return false;
    bool is_error = finding->severity == SEVERITY_ERROR;
    if ((is_error ? enter_error : enter_suspect)(ledger, finding, input) &&
        policy_shows(ledger->settings->policy, finding)) {
        ledger->announced++;
        display_line("[%s] new %s, by %s: %s", clock_text(seconds).text,
                     is_error ? "bucket" : severity_names[finding->severity], account->engine,
                     finding->signature);
    }
    return true;
}
