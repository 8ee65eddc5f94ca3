// The table is made when it is first needed, and refers to no other. So a database that lacks it is
// of the same version, and an earlier Quench still opens one that has it.
#include "triage/database/gpu_trials.h"

#include "core/json.h"
#include "triage/gpu/confirm.h"

#include <string.h>

static void make_table(struct database *database)
{
    database_run(
        database,
        "CREATE TABLE IF NOT EXISTS gpu_trials (bucket TEXT NOT NULL, device TEXT NOT NULL,"
        " mark TEXT NOT NULL, detail TEXT, chip TEXT, tried_at TEXT NOT NULL,"
        " PRIMARY KEY (bucket, device))",
        "");
}

void gpu_trials_note_sighting(struct database *database, const char *id)
{
    make_table(database);
    database_run(database,
                 "REPLACE INTO gpu_trials VALUES (?1, ?2, ?3, ?4, NULL, " DATABASE_NOW ")", "ssss",
                 id, venue_names[VENUE_GPU], mark_names[MARK_CONFIRMED], FOUND_ON_GPU);
}

void gpu_trials_store(struct database *database, enum venue venue, json_t *trials)
{
    make_table(database);
    const char *id;
    json_t *trial;
    json_object_foreach (trials, id, trial)
        if (strcmp(json_get_text(trial, "mark"), mark_names[MARK_NOT_TRIED]) != 0)
            database_run(database, "REPLACE INTO gpu_trials VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                         "ssssss", id, venue_names[venue], json_get_text(trial, "mark"),
                         json_get_text(trial, "detail"), json_get_text(trial, "chip"),
                         json_get_text(trial, "tried_at"));
}

void gpu_trials_recall(struct database *database, struct dossier *dossier)
{
    if (!database_number(database, "SELECT 1 FROM sqlite_schema WHERE name = 'gpu_trials'", ""))
        return;
    for (size_t i = 0; i < dossier->count; i++)
        for (enum venue venue = VENUE_GPU; venue < VENUE_COUNT; venue++) {
            sqlite3_stmt *rows = database_select(database,
                                                 "SELECT mark, detail, chip, tried_at FROM "
                                                 "gpu_trials WHERE bucket = ?1 AND device = ?2",
                                                 "ss", dossier->entries[i].id, venue_names[venue]);
            while (database_next(database, rows)) {
                json_t *trial = database_row(rows);
                confirm_set_mark(&dossier->entries[i], venue, trial);
                json_decref(trial);
            }
        }
}
