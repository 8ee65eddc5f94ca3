#include "campaign/status.h"

#include "core/json.h"
#include "core/text.h"
#include "triage/coverage/stored.h"
#include "triage/links.h"

#include <inttypes.h>

bool status_read(struct status *status, const char *folder, const char *member,
                 struct policy *policy, struct error *error)
{
    *status = (struct status){0};
    if (!store_open_member(&status->store, folder, member, error))
        return false;
    status->running = store_is_running(&status->store);
    bool done = store_read_progress(&status->store, &status->progress, error) &&
                store_read_buckets(&status->store, &status->buckets, error) &&
                coverage_summarise_store(&status->store, &status->lines, error);
    status->fails = bucket_list_sift(&status->buckets, policy);
    links_find(&status->buckets);
    return done;
}

void status_free(struct status *status)
{
    bucket_list_free(&status->buckets);
    json_decref(status->lines);
    store_close(&status->store);
}

json_t *status_to_json(const struct status *status)
{
    json_t *json = json_pack("{sb sI}", "running", status->running, "buckets",
                             (json_int_t)status->buckets.count);
    json_object_update_new(json, progress_to_json(&status->progress));
    json_object_update_new(json, target_to_json(&status->store.target));
    json_object_set(json, COVERAGE_MEMBER, status->lines ?: json_null());
    return json;
}

void status_print(const struct status *status, FILE *stream)
{
    const struct target *target = &status->store.target;
    const struct progress *progress = &status->progress;
    text_print(stream, "%s: target %s, defects %s, %s %s\n", status->store.folder, target->name,
               target->defects ? target->defects : "none",
               status->running ? "running for" : "stopped after",
               clock_text(progress->seconds).text);
    checks_print(target->checks, "", stream);
    fprintf(stream,
            "executions %" PRIu64 ", kernel launches %" PRIu64 ", corpus %" PRIu64
            ", edges %" PRIu64 ", buckets %zu\n",
            progress->executions, progress->kernel_launches, progress->corpus, progress->edges,
            status->buckets.count);
    coverage_print_briefly(status->lines, "", stream);
    fputc('\n', stream);
    bucket_list_print(&status->buckets, stream);
}
