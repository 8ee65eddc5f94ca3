#include "campaign/ledger.h"

#include "campaign/display.h"
#include "core/process.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define CORPUS_FOLDER "corpus"

static bool read_cases(struct ledger *ledger, struct error *error)
{
    struct path_list workers = {0}, cases = {0};
    bool done = store_list_workers(&ledger->store, &workers, error);
    for (size_t i = 0; done && i < workers.count; i++)
        done = file_list_within(workers.paths[i], CORPUS_FOLDER, &cases, error);
    for (size_t i = 0; i < cases.count; i++)
        json_object_set_new_nocheck(ledger->cases, path_name(cases.paths[i]),
                                    json_string_nocheck(cases.paths[i]));
    path_list_free(&workers);
    path_list_free(&cases);
    return done;
}

static bool read_signatures(struct ledger *ledger, struct error *error)
{
    struct bucket_list list = {0};
    bool done = store_read_buckets(&ledger->store, &list, error);
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(ledger->signatures, json_string(list.buckets[i].finding.signature));
    bucket_list_free(&list);
    return done;
}

bool ledger_open(struct ledger *ledger, const struct campaign_settings *settings,
                 struct error *error)
{
    struct progress earlier = {0};
    *ledger =
        (struct ledger){.settings = settings, .cases = json_object(), .signatures = json_array()};
    bool done = store_claim(&ledger->store, settings->folder, settings->target, error) &&
                store_read_progress(&ledger->store, &earlier, error) && read_cases(ledger, error) &&
                read_signatures(ledger, error);
    ledger->earlier_seconds = earlier.seconds;
    return done;
}

void ledger_close(struct ledger *ledger)
{
    store_close(&ledger->store);
    json_decref(ledger->cases);
    json_decref(ledger->signatures);
    *ledger = (struct ledger){0};
}

static double campaign_seconds(const struct ledger *ledger)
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

bool account_save(struct account *account, size_t queued, struct error *error)
{
    struct path_list cases = {0};
    bool done = file_list_within(account->folder, CORPUS_FOLDER, &cases, error);
    account->progress.corpus = cases.count + queued;
    account->progress.seconds = campaign_seconds(account->ledger);
    path_list_free(&cases);
    return done && progress_write(account->folder, &account->progress, error);
}

bool account_add_case(struct account *account, const struct input *input, struct error *error)
{
    struct case_name name = store_case_name(input);
    if (json_object_get(account->ledger->cases, name.text))
        return true;
    char *path = text_format("%s/" CORPUS_FOLDER "/%s", account->folder, name.text);
    bool done = file_write(path, input->bytes.bytes, input->bytes.size, error);
    if (done)
        json_object_set_new(account->ledger->cases, name.text, json_string_nocheck(path));
    free(path);
    return done;
}

bool account_add_finding(struct account *account, const struct finding *finding,
                         const struct input *input, struct error *error)
{
    struct ledger *ledger = account->ledger;
    double seconds = campaign_seconds(ledger);
    if (!store_add_crash(account->folder, finding, input, account->engine, seconds, error))
        return false;
    // Bytes that fail under one environment are still worth mutating under the others.
    if (finding->severity == SEVERITY_ERROR && environment_is_default(&input->environment))
        json_object_del(ledger->cases, store_case_name(input).text);

    for (size_t i = 0; i < json_array_size(ledger->signatures); i++)
        if (!strcmp(json_string_value(json_array_get(ledger->signatures, i)), finding->signature))
            return true;
    json_array_append_new(ledger->signatures, json_string(finding->signature));
    display_line("[%s] new bucket, by %s: %s", clock_text(seconds).text, account->engine,
                 finding->signature);
    return true;
}
