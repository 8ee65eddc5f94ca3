#include "triage/database/records.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <string.h>

static const char *const states[] = {"new", "known", "fixed", "regressed", "ignored"};

static void recall_reproducers(struct database *database, struct entry *entry)
{
    sqlite3_stmt *rows = database_select(
        database,
        "SELECT target, environment, bytes FROM reproducers JOIN buckets ON id = bucket "
        "WHERE id = ?1 ORDER BY hash = reproducer DESC, seen_at DESC",
        "s", entry->id);
    while (database_next(database, rows)) {
        struct reproducer *reproducer = APPEND(entry->reproducers, entry->reproducer_count);
        struct input *input = &reproducer->input;
        json_t *target = database_json(rows, 0), *environment = database_json(rows, 1);
        struct error error;
        reproducer->target = target_from_json(target);
        input->is_case = !database_text(rows, 1);
        const void *bytes = sqlite3_column_blob(rows, 2);
        if (bytes)
            buffer_append(&input->bytes, bytes, (size_t)sqlite3_column_bytes(rows, 2));
        if (!(reproducer->target.name || fail(&error, "it names no target")) ||
            !(input->is_case || environment_from_json(environment, &input->environment, &error))) {
            fail_within(&error, "a reproducer of bucket %s", entry->id);
            database_fail(database, &error);
        }
        json_decref(environment);
        json_decref(target);
    }
}

static void recall_sightings(struct database *database, struct entry *entry)
{
    json_t *sources = json_array(), *logs = json_array(), *guilty = json_array();
    json_int_t count = 0;
    sqlite3_stmt *rows = database_select(
        database, "SELECT source, count, details FROM sightings WHERE bucket = ?1 ORDER BY rowid",
        "s", entry->id);
    while (database_next(database, rows)) {
        json_array_append_new(sources, json_text(database_text(rows, 0)));
        count += sqlite3_column_int64(rows, 1);
        json_t *details = database_json(rows, 2);
        if (json_is_array(details))
            json_array_extend(guilty, details);
        else
            json_array_append(logs, details);
        json_decref(details);
    }
    json_object_update_new(entry->json, json_pack("{sI so so so sn sn sn}", "count", count,
                                                  "sources", sources, "sightings", logs, "guilty",
                                                  guilty, "breakdown", "reproducer", "replay"));
}

static bool is_hidden(const json_t *bucket, struct policy *policy)
{
    struct finding finding;
    bool hidden =
        finding_from_json(bucket, &finding, &(struct error){0}) && !policy_admit(policy, &finding);
    finding_free(&finding);
    return hidden;
}

void records_recall(struct database *database, struct dossier *dossier, struct policy *policy)
{
    dossier_clear_entries(dossier);
    policy->suppressed = 0;
    sqlite3_stmt *rows = database_select(
        database,
        "SELECT description FROM buckets ORDER BY instr('regressed new known fixed ignored', "
        "state), rowid",
        "");
    while (database_next(database, rows)) {
        json_t *bucket = database_json(rows, 0);
        if (is_hidden(bucket, policy)) {
            json_decref(bucket);
            continue;
        }
        struct error error;
        struct entry *entry = dossier_add(dossier, bucket, &error);
        if (entry) {
            recall_sightings(database, entry);
            recall_reproducers(database, entry);
        } else {
            database_fail(database, &error);
        }
    }
}

void records_annotate(struct database *database, struct dossier *dossier, const json_t *added)
{
    for (size_t i = 0; i < dossier->count; i++) {
        struct entry *entry = &dossier->entries[i];
        sqlite3_stmt *rows = database_select(
            database,
            "SELECT state, since, note, link, min(first_seen) AS first_seen, max(last_seen) AS "
            "last_seen, coalesce(sum(count), 0) AS count, ?2 AS added FROM buckets LEFT JOIN "
            "sightings ON bucket = id WHERE id = ?1 GROUP BY id",
            "si", entry->id, json_get_count(added, entry->id));
        while (database_next(database, rows))
            json_object_set_new(entry->json, "record", database_row(rows));
        entry->back_in_logs = database_number(
            database, "SELECT back_in_logs FROM buckets WHERE id = ?1 AND state = 'regressed'", "s",
            entry->id);
        if (!entry->reproducer_count)
            recall_reproducers(database, entry);
    }
}

static bool check_mark(const char *id, uint64_t matches, const char *state, const char *link,
                       struct error *error)
{
    size_t known = 0;
    while (known < COUNT_OF(states) && strcmp(state, states[known]) != 0)
        known++;
    if (known == COUNT_OF(states))
        return fail(error, "\"%s\" is not one of new, known, fixed, regressed, ignored", state);
    if (link && strcmp(link, "-") != 0 && !text_is_web_address(link))
        return fail(error, "the link \"%s\" is not an http or https address", link);
    return (*id && matches == 1) || fail(error, "%s bucket has an id that starts with \"%s\"",
                                         matches > 1 ? "more than one" : "no", id);
}

void records_mark(struct database *database, const char *id, const char *state, const char *note,
                  const char *link)
{
    struct error error;
    uint64_t matches =
        database_number(database, "SELECT count(*) FROM buckets WHERE instr(id, ?1) = 1", "s", id);
    if (!check_mark(id, matches, state, link, &error))
        database_fail(database, &error);
    database_run(database,
                 "UPDATE buckets SET since = iif(state = ?2, since, " DATABASE_NOW "), state = ?2, "
                 "note = nullif(coalesce(?3, note), '-'), link = nullif(coalesce(?4, link), '-') "
                 "WHERE instr(id, ?1) = 1",
                 "ssss", id, state, note, link);
}

void records_apply_verification(struct database *database, struct dossier *dossier)
{
    for (size_t i = 0; i < dossier->count; i++) {
        const struct entry *entry = &dossier->entries[i];
        const char *result = entry_text(entry, "verification", "result");
        if (strcmp(result, "present") == 0)
            database_run(database, "UPDATE buckets SET back_in_logs = 0 WHERE id = ?1", "s",
                         entry->id);
        if (strcmp(result, "fixed") == 0)
            database_run(database,
                         "UPDATE buckets SET state = 'fixed', since = " DATABASE_NOW
                         " WHERE id = ?1 AND state NOT IN ('fixed', 'ignored')",
                         "s", entry->id);
        else if (strcmp(result, "present") == 0 &&
                 database_run(database,
                              "UPDATE buckets SET state = 'regressed', since = " DATABASE_NOW
                              " WHERE id = ?1 AND state = 'fixed'",
                              "s", entry->id))
            json_object_set_new(json_object_get(entry->json, "verification"), "result",
                                json_string("back"));
    }
}
