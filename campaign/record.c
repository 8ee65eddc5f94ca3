#include "campaign/record.h"

#include "campaign/display.h"
#include "core/json.h"
#include "core/text.h"
#include "triage/runs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// JSON has neither infinity nor all numbers of 64 bits.
static json_t *settings_to_json(const struct campaign_settings *settings)
{
    json_t *hook = settings->hook ? json_array() : json_null();
    for (const char *const *word = settings->hook; word && *word; word++)
        json_array_append_new(hook, json_text(*word));
    const struct policy *policy = settings->policy;
    return json_pack(
        "{ss sI so so so so sb sb sf sf sI sI so so sb ss}", "engine",
        engine_choice_names[settings->engines], "jobs", (json_int_t)settings->jobs, "seed",
        json_sprintf("%" PRIu64, settings->seed), "corpus", json_text(settings->corpus), "time",
        isinf(settings->seconds) ? json_null() : json_real(settings->seconds), "runs",
        settings->executions > INT64_MAX / 2 ? json_null()
                                             : json_integer((json_int_t)settings->executions),
        "oracle", settings->oracle, "thorough", settings->thorough, "timeout",
        settings->target->input_seconds, "stall", settings->stall_seconds, "max_memory",
        (json_int_t)settings->memory_limit, "max_disk", (json_int_t)settings->disk_limit, "hook",
        hook, "suppress", json_text(policy->path), "notes", policy->shows_notes, "fail_on",
        policy->passes_warnings ? "error" : "warning");
}

static bool save(struct record *record, const struct ledger *ledger, struct error *error)
{
    json_object_set_new(record->json, "refusal", json_text(ledger->refusal));
    return runs_write(ledger->store.home, record->number, record->json, error);
}

// A campaign from before there were records has nothing to compare with.
static bool differs(const json_t *last, const json_t *present, const char *key)
{
    return last && !json_equal(json_object_get(last, key), json_object_get(present, key));
}

// Until that is done the record says so, and the next run tries again.
static bool start_afresh(struct record *record, struct ledger *ledger, struct runner *runner,
                         struct error *error)
{
    free(ledger->refusal);
    ledger->refusal = NULL;
    json_t *retired = json_array();
    json_object_set_new(record->json, "retired", retired);
    json_object_set_new(record->json, "unreviewed", json_true());
    return save(record, ledger, error) &&
           build_start_afresh(ledger, runner, record->number, retired, error) &&
           json_object_del(record->json, "unreviewed") == 0;
}

bool record_open(struct record *record, struct ledger *ledger, const struct build *build,
                 struct runner *runner, struct error *error)
{
    json_t *last;
    *record = (struct record){0};
    if (!runs_read_latest(ledger->store.home, &last, &record->number, error)) {
        json_decref(last);
        return false;
    }
    record->number++;
    record->json =
        json_pack("{si ss so ss so so}", "version", RUN_VERSION, "quench", QUENCH_VERSION,
                  "target_file", json_text(build->path), "target_hash", build->hash, "started_at",
                  json_now(), "settings", settings_to_json(ledger->settings));
    const char *change = differs(last, record->json, "target_hash") ? "the target was rebuilt"
                         : differs(last, record->json, "quench")    ? "Quench's version has changed"
                         : json_object_get(last, "unreviewed")      ? "the build is new"
                                                                    : NULL;
    if (!ledger->refusal)
        ledger->refusal = text_copy(json_get_text(last, "refusal"));
    json_decref(last);
    if (change)
        display_line("quench: %s; taking coverage afresh, and replaying the buckets", change);
    return (!change || start_afresh(record, ledger, runner, error)) && save(record, ledger, error);
}

bool record_add_seeds(struct record *record, const struct ledger *ledger, struct error *error)
{
    const struct pool *pool = &ledger->pool;
    json_t *seeds = json_array();
    for (size_t i = 0; i < pool->count; i++)
        if (pool->cases[i].source == CASE_GIVEN)
            json_array_append_new(seeds, json_text(path_name(pool->cases[i].path)));
    json_object_set_new(record->json, "seeds", seeds);
    return save(record, ledger, error);
}

bool record_end(struct record *record, const struct ledger *ledger, const char *ending,
                const struct error *failure, struct error *error)
{
    if (!record->json)
        return true;
    json_object_update_new(record->json,
                           json_pack("{so ss so sI}", "ended_at", json_now(), "ending", ending,
                                     "failure", json_text(failure ? failure->message : NULL),
                                     "pruned", (json_int_t)ledger->pruned));
    return save(record, ledger, error);
}

void record_close(struct record *record)
{
    json_decref(record->json);
    *record = (struct record){0};
}
