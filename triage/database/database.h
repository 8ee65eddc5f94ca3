// The triage database: its file, its schema and its statements. docs/reports.md has the tables.
//
// The first failure sticks, and every later statement does nothing. So a transaction is written
// straight through, and database_commit tells how it went.
#pragma once

#include "core/buffer.h"

#include <jansson.h>
#include <sqlite3.h>

#define DATABASE_VERSION 1

// For statements: the form of every stored time, and the present in it.
#define DATABASE_TIME "'%Y-%m-%dT%H:%M:%SZ'"
#define DATABASE_NOW "strftime(" DATABASE_TIME ", 'now')"

struct database {
    sqlite3 *handle;
    const char *path;
    struct error failure; // if it has a status
};

// Refuses a file of another program, or of a later version. Close it whatever the result.
bool database_open(struct database *database, const char *path, bool creates, struct error *error);
void database_close(struct database *database);

// One that `writes` waits for any other writer. After a failure, the commit undoes it all.
void database_begin(struct database *database, bool writes);
bool database_commit(struct database *database, struct error *error);

// `sql` is always a literal. Values follow `types`, which has a letter for each parameter:
//     s  a string, or NULL    i  a uint64_t    j  a json_t *, as text    b  a struct buffer *
// The first gives the number of rows that it changed.
int database_run(struct database *database, const char *sql, const char *types, ...);
sqlite3_stmt *database_select(struct database *database, const char *sql, const char *types, ...);

// The first column of the first row, or 0.
uint64_t database_number(struct database *database, const char *sql, const char *types, ...);

// Call it until it is false, which ends the statement.
bool database_next(struct database *database, sqlite3_stmt *rows);

// Of the present row: a column as text or NULL, a column as parsed JSON, and all by their names.
const char *database_text(sqlite3_stmt *rows, int column);
json_t *database_json(sqlite3_stmt *rows, int column);
json_t *database_row(sqlite3_stmt *rows);

// Fails the transaction for a cause of the caller's.
void database_fail(struct database *database, const struct error *error);
