#include "triage/database/records.h"

#include "core/json.h"
#include "core/text.h"
#include "triage/database/gpu_trials.h"
#include "triage/guilty.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// A time in UTC, from one with a year; else the present. A clock that is ahead is not believed.
#define TIME_OR_NOW(parameter)                                                                   \
    "coalesce(min(" DATABASE_NOW ", CASE WHEN " parameter " GLOB '[0-9][0-9][0-9][0-9]-*' THEN " \
    "strftime(" DATABASE_TIME ", " parameter ") END), " DATABASE_NOW ")"

// A log's clock may name no zone, and so be this far behind UTC.
#define LOG_LEEWAY "+12 hours"

// What holds for one run of the command only, or stands in another table.
static const char *const passing_members[] = {"sources",    "sightings", "breakdown", "replay",
                                              "reproducer", "guilty",    NULL};

static char *hash_of(const struct reproducer *reproducer)
{
    const struct input *input = &reproducer->input;
    json_t *setting = json_pack("[oo]", target_to_json(&reproducer->target),
                                environment_to_json(&input->environment));
    char *text = json_dumps(setting, JSON_COMPACT);
    uint64_t hash = XXH3_64bits_withSeed(input->bytes.bytes, input->bytes.size,
                                         XXH3_64bits(text, strlen(text)));
    free(text);
    json_decref(setting);
    return text_format("%016" PRIx64, hash);
}

// A campaign says more than a log, so a log never replaces its description.
static void import_bucket(struct database *database, const struct entry *entry)
{
    json_t *description = json_copy(entry->json);
    for (const char *const *member = passing_members; *member; member++)
        json_object_del(description, *member);
    char *best = entry->reproducer_count ? hash_of(entry->reproducers) : NULL;
    database_run(database,
                 "INSERT INTO buckets (id, signature, state, since, description, reproducer) "
                 "VALUES (?1, ?2, 'new', " DATABASE_NOW ", ?3, ?4) ON CONFLICT (id) DO UPDATE "
                 "SET description = ?3, reproducer = ?4 WHERE ?4 NOTNULL OR reproducer ISNULL",
                 "ssjs", entry->id, entry->finding.signature, description, best);
    json_decref(description);
    free(best);
}

static void import_reproducer(struct database *database, const char *id,
                              const struct reproducer *reproducer)
{
    const struct input *input = &reproducer->input;
    char *hash = hash_of(reproducer);
    json_t *target = target_to_json(&reproducer->target);
    json_t *environment = input->is_case ? NULL : environment_to_json(&input->environment);
    database_run(database,
                 "INSERT INTO reproducers VALUES (?1, ?2, ?3, ?4, " TIME_OR_NOW(
                     "?5") ", ?6) "
                           "ON CONFLICT DO UPDATE SET seen_at = max(seen_at, excluded.seen_at)",
                 "ssjjsb", id, hash, target, environment, reproducer->seen_at, &input->bytes);
    database_run(database,
                 "DELETE FROM reproducers WHERE rowid IN (SELECT rowid FROM reproducers "
                 "WHERE bucket = ?1 AND target = ?2 AND hash IS NOT (SELECT reproducer FROM "
                 "buckets WHERE id = ?1) ORDER BY seen_at DESC, rowid DESC LIMIT -1 OFFSET ?3)",
                 "sji", id, target, (uint64_t)REPRODUCERS_KEPT);
    json_decref(environment);
    json_decref(target);
    free(hash);
}

// What was seen before the fix was recorded does not undo it. A bucket is `back_in_logs` until a
// campaign or a replay shows it too.
static void regress(struct database *database, const char *id, const char *origin, bool is_log)
{
    database_run(database,
                 "UPDATE buckets SET state = 'regressed', since = " DATABASE_NOW
                 ", back_in_logs = ?4 "
                 "WHERE id = ?1 AND (state = 'fixed' OR state = 'regressed' AND NOT ?4 AND "
                 "back_in_logs) AND since <= (SELECT strftime(" DATABASE_TIME ", last_seen, "
                 "iif(?4, ?3, '+0 hours')) FROM sightings WHERE origin = ?2 AND bucket = ?1)",
                 "sssi", id, origin, LOG_LEEWAY, (uint64_t)is_log);
}

// Each of the two gives the number of sightings that are new.
static uint64_t import_share(struct database *database, const char *id, const json_t *share)
{
    const char *origin = json_get_text(share, "origin");
    uint64_t count = json_get_count(share, "count");
    uint64_t known =
        database_number(database, "SELECT count FROM sightings WHERE origin = ?1 AND bucket = ?2",
                        "ss", origin, id);
    if (!database_run(
            database,
            "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4, " TIME_OR_NOW("?5") ", " TIME_OR_NOW(
                "?6") ", NULL) ON CONFLICT DO UPDATE SET source = ?3, "
                      "count = ?4, last_seen = excluded.last_seen WHERE ?4 > count",
            "sssiss", origin, id, json_get_text(share, "source"), count,
            json_get_text(share, "first_seen"), json_get_text(share, "last_seen")))
        return 0;
    regress(database, id, origin, false);
    return count - known;
}

// With other patterns or other logs beside it, a log may come into another bucket. It then moves,
// but does not forget what a replay has taught it.
static uint64_t import_log(struct database *database, const char *id, const json_t *sighting)
{
    char *origin = text_format("log %s", json_get_text(sighting, "hash"));
    bool known =
        database_number(database, "SELECT count(*) FROM sightings WHERE origin = ?1", "s", origin);
    database_run(database,
                 "UPDATE sightings SET bucket = ?2, details = ?3 WHERE origin = ?1 AND "
                 "(json_extract(details, '$.input') ISNULL OR json_extract(?3, '$.input') NOTNULL)",
                 "ssj", origin, id, sighting);
    if (!known) {
        database_run(database,
                     "INSERT INTO sightings VALUES (?1, ?2, ?3, 1, " TIME_OR_NOW(
                         "?4") ", " TIME_OR_NOW("?4") ", ?5)",
                     "ssssj", origin, id, json_get_text(sighting, "source"),
                     json_get_text(sighting, "time"), sighting);
        regress(database, id, origin, true);
    }
    free(origin);
    return !known;
}

// A row for each crash, whose details are an array of its guilty events. Gives the number of new
// ones that no log stands for.
static uint64_t import_guilty(struct database *database, const struct entry *entry)
{
    const json_t *all = json_object_get(entry->json, "guilty");
    json_t *crashes = json_object(), *events;
    for (size_t i = 0; i < json_array_size(all); i++) {
        char *crash = guilty_crash_name(json_array_get(all, i));
        json_append_to(crashes, crash, json_array_get(all, i));
        free(crash);
    }
    uint64_t added = 0;
    const char *origin;
    json_object_foreach (crashes, origin, events) {
        const json_t *first = json_array_get(events, 0);
        bool joined = false;
        for (size_t i = 0; i < json_array_size(events); i++)
            joined |= json_get_text(json_array_get(events, i), "log") != NULL;
        if (database_run(database,
                         "UPDATE sightings SET details = iif(?4, ?3, details) "
                         "WHERE origin = ?1 AND bucket = ?2",
                         "ssji", origin, entry->id, events, (uint64_t)joined))
            continue;
        database_run(database,
                     "INSERT INTO sightings VALUES (?1, ?2, ?3, 1, " TIME_OR_NOW(
                         "?4") ", " TIME_OR_NOW("?4") ", ?5)",
                     "ssssj", origin, entry->id, json_get_text(first, "input"), entry->replayed_at,
                     events);
        regress(database, entry->id, origin, false);
        added += !joined;
    }
    json_decref(crashes);
    return added;
}

// A crash counts nothing beside its log, also if the two came on different days.
static void count_crashes_once(struct database *database)
{
    database_run(database,
                 "WITH logs AS (SELECT bucket, json_extract(details, '$.input') AS input, "
                 "'process ' || json_extract(details, '$.run') || ' ' || json_extract(details, "
                 "'$.host') || ' ' || json_extract(details, '$.pid') AS process FROM sightings "
                 "WHERE origin GLOB 'log *') "
                 "UPDATE sightings SET count = (bucket, source) NOT IN (SELECT bucket, input FROM "
                 "logs WHERE input NOTNULL) AND (bucket, origin) NOT IN (SELECT bucket, process "
                 "FROM logs WHERE process NOTNULL) WHERE origin GLOB 'process *'",
                 "");
}

void records_import(struct database *database, const struct dossier *dossier, json_t *added)
{
    for (const struct entry *entry = dossier->entries; entry < dossier->entries + dossier->count;
         entry++) {
        const json_t *logs = json_object_get(entry->json, "sightings");
        uint64_t count = 0;
        import_bucket(database, entry);
        for (size_t i = 0; i < entry->reproducer_count; i++)
            import_reproducer(database, entry->id, &entry->reproducers[i]);
        for (size_t i = 0; i < json_array_size(entry->shares); i++)
            count += import_share(database, entry->id, json_array_get(entry->shares, i));
        for (size_t i = 0; i < json_array_size(logs); i++)
            count += import_log(database, entry->id, json_array_get(logs, i));
        count += import_guilty(database, entry);
        if (entry->found_on_gpu)
            gpu_trials_note_sighting(database, entry->id);
        json_object_set_new(added, entry->id, json_integer((json_int_t)count));
    }
    count_crashes_once(database);
    database_run(database,
                 "DELETE FROM buckets WHERE state = 'new' AND coalesce(note, link, reproducer) "
                 "ISNULL AND id NOT IN (SELECT bucket FROM sightings)",
                 "");
}
