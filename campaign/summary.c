#include "campaign/summary.h"

#include "core/json.h"
#include "triage/report/formats.h"

#include <stdlib.h>

// The caller will show the same buckets.
static void reset_counts(struct policy *policy)
{
    policy->suppressed = 0;
    for (size_t i = 0; i < policy->suppression_count; i++)
        policy->suppressions[i].matches = 0;
}

bool summary_write(const char *folder, struct policy *policy, struct error *error)
{
    struct triage triage = {.quiet = true};
    struct dossier dossier = {0};
    char *pages = path_join(folder, SUMMARY_FOLDER), *json = path_join(folder, SUMMARY_JSON);
    bool done = triage_add(&triage, folder, error);
    if (done) {
        triage_finish(&triage, policy);
        done = dossier_make(&dossier, triage_to_json(&triage), &triage, policy, error);
        policy_add_json(policy, dossier.document);
    }
    done = done && html_write(&dossier, pages, error) && json_write(dossier.document, json, error);
    reset_counts(policy);
    dossier_free(&dossier);
    triage_free(&triage);
    free(json);
    free(pages);
    return done;
}
