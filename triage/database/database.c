#include "triage/database/database.h"

#include "core/file.h"
#include "core/json.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define APPLICATION_ID 1364542280 // "QUCH"
#define WAIT_MILLISECONDS 60000

#define QUOTED(number) #number
#define PRAGMA(name, number) "PRAGMA " name " = " QUOTED(number) ";"

// clang-format off
static const char schema[] =
    "CREATE TABLE buckets ("
    "  id TEXT PRIMARY KEY,"
    "  signature TEXT NOT NULL,"
    "  state TEXT NOT NULL CHECK (state IN ('new', 'known', 'fixed', 'regressed', 'ignored')),"
    "  since TEXT NOT NULL,"
    "  back_in_logs INTEGER NOT NULL DEFAULT 0,"
    "  note TEXT,"
    "  link TEXT,"
    "  description TEXT NOT NULL,"
    "  reproducer TEXT);"
    "CREATE TABLE sightings ("
    "  origin TEXT NOT NULL,"
    "  bucket TEXT NOT NULL REFERENCES buckets,"
    "  source TEXT NOT NULL,"
    "  count INTEGER NOT NULL,"
    "  first_seen TEXT NOT NULL,"
    "  last_seen TEXT NOT NULL,"
    "  details TEXT,"
    "  PRIMARY KEY (origin, bucket));"
    "CREATE INDEX sightings_by_bucket ON sightings (bucket);"
    "CREATE TABLE reproducers ("
    "  bucket TEXT NOT NULL REFERENCES buckets,"
    "  hash TEXT NOT NULL,"
    "  target TEXT NOT NULL,"
    "  environment TEXT,"
    "  seen_at TEXT NOT NULL,"
    "  bytes BLOB NOT NULL,"
    "  PRIMARY KEY (bucket, hash));"
    PRAGMA("application_id", APPLICATION_ID)
    PRAGMA("user_version", DATABASE_VERSION);
// clang-format on

static bool check(struct database *database, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !database->failure.status)
        fail(&database->failure, "%s: %s", database->path, sqlite3_errmsg(database->handle));
    return !database->failure.status;
}

void database_fail(struct database *database, const struct error *error)
{
    if (database->failure.status)
        return;
    database->failure = *error;
    fail_within(&database->failure, "%s", database->path);
}

static int bind(sqlite3_stmt *statement, int place, char type, va_list *values)
{
    if (type == 's')
        return sqlite3_bind_text(statement, place, va_arg(*values, const char *), -1,
                                 SQLITE_TRANSIENT);
    if (type == 'i')
        return sqlite3_bind_int64(statement, place, (sqlite3_int64)va_arg(*values, uint64_t));
    if (type == 'j')
        return sqlite3_bind_text(
            statement, place, json_dumps(va_arg(*values, const json_t *), JSON_COMPACT), -1, free);
    const struct buffer *bytes = va_arg(*values, const struct buffer *);
    return sqlite3_bind_blob64(statement, place, buffer_text(bytes), bytes->size, SQLITE_TRANSIENT);
}

static sqlite3_stmt *prepare(struct database *database, const char *sql, const char *types,
                             va_list *values)
{
    sqlite3_stmt *statement = NULL;
    if (!database->failure.status)
        check(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    for (int i = 0; statement && types[i]; i++)
        check(database, bind(statement, i + 1, types[i], values));
    return statement;
}

bool database_next(struct database *database, sqlite3_stmt *rows)
{
    int code = database->failure.status ? SQLITE_DONE : sqlite3_step(rows);
    if (check(database, code) && code == SQLITE_ROW)
        return true;
    sqlite3_finalize(rows);
    return false;
}

sqlite3_stmt *database_select(struct database *database, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *rows = prepare(database, sql, types, &values);
    va_end(values);
    return rows;
}

static uint64_t finish(struct database *database, sqlite3_stmt *rows)
{
    uint64_t first = 0;
    for (size_t row = 0; database_next(database, rows); row++)
        first = row ? first : (uint64_t)sqlite3_column_int64(rows, 0);
    return first;
}

int database_run(struct database *database, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    finish(database, prepare(database, sql, types, &values));
    va_end(values);
    return database->failure.status ? 0 : sqlite3_changes(database->handle);
}

uint64_t database_number(struct database *database, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    uint64_t number = finish(database, prepare(database, sql, types, &values));
    va_end(values);
    return number;
}

const char *database_text(sqlite3_stmt *rows, int column)
{
    return (const char *)sqlite3_column_text(rows, column);
}

json_t *database_json(sqlite3_stmt *rows, int column)
{
    return json_loads(database_text(rows, column) ?: "", 0, NULL);
}

json_t *database_row(sqlite3_stmt *rows)
{
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(rows); column++)
        json_object_set_new(row, sqlite3_column_name(rows, column),
                            sqlite3_column_type(rows, column) == SQLITE_INTEGER
                                ? json_integer(sqlite3_column_int64(rows, column))
                                : json_text(database_text(rows, column)));
    return row;
}

void database_begin(struct database *database, bool writes)
{
    database_run(database, writes ? "BEGIN IMMEDIATE" : "BEGIN", "");
}

bool database_commit(struct database *database, struct error *error)
{
    database_run(database, "COMMIT", "");
    if (!database->failure.status)
        return true;
    sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    *error = database->failure;
    return false;
}

static void check_schema(struct database *database, bool creates)
{
    uint64_t owner = database_number(database, "PRAGMA application_id", "");
    uint64_t version = database_number(database, "PRAGMA user_version", "");
    bool empty = !database_number(database, "SELECT count(*) FROM sqlite_schema", "");
    if (database->failure.status)
        return;
    if (creates && empty && !owner && !version)
        check(database, sqlite3_exec(database->handle, schema, NULL, NULL, NULL));
    else if (owner != APPLICATION_ID || !version)
        fail(&database->failure, "%s: this is not a database of Quench's", database->path);
    else if (version > DATABASE_VERSION)
        fail_unsupported(&database->failure,
                         "%s: made by a later version of Quench: its schema is version %" PRIu64
                         ", and this one knows version %d",
                         database->path, version, DATABASE_VERSION);
}

bool database_open(struct database *database, const char *path, bool creates, struct error *error)
{
    *database = (struct database){.path = path};
    if (!creates && !file_exists(path))
        return fail_errno(error, "%s: cannot open", path);
    // SQLite would take ":memory:" and "file:..." for something other than a file's name.
    char *name = text_format("%s%s", *path == '/' ? "" : "./", path);
    int flags = SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0);
    if (check(database, sqlite3_open_v2(name, &database->handle, flags, NULL)))
        sqlite3_busy_timeout(database->handle, WAIT_MILLISECONDS);
    free(name);
    database_run(database, "PRAGMA foreign_keys = ON", "");
    database_begin(database, creates);
    check_schema(database, creates);
    return database_commit(database, error);
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    *database = (struct database){0};
}
