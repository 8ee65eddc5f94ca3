// The part of a replay that runs inputs. Each of its jobs has a session, and no two share anything
// that changes.
#pragma once

#include "triage/explain.h"
#include "triage/nan_origin.h"
#include "triage/needs.h"
#include "triage/replay.h"

struct replay_session {
    const struct replay *replay; // only its settings
    struct runner runner;
    struct needs needs;
    struct nan_tracer tracer;
    struct explainer explainer;
    json_t *explained; // the signatures, each with its severity
};

struct listed_file {
    const char *path;
    bool named;      // and not met in a folder
    uint64_t events; // that it gave
    bool failed;     // one of them did
};

// What one input showed.
struct yield {
    struct experiment experiment;
    json_t *guilty; // of raw data: for each observation a record (triage/guilty.h), or null
};

// One file, or all that one process has left, in order.
struct replay_task {
    struct listed_file *files;
    size_t file_count;
    size_t first_file; // its place among all files

    // What came of it.
    struct yield *yields;
    size_t yield_count;
    json_t *unreadable, *notices;
    struct firings firings;
    uint64_t launches;
    bool saw_data;
    enum exit_status status; // that the bad files call for
};

// It starts no process.
void replay_session_open(struct replay_session *session, const struct replay *replay,
                         const struct target *target);
void replay_session_close(struct replay_session *session);

// If it fails, what came of the task until then stands.
bool replay_session_run(struct replay_session *session, struct replay_task *task,
                        struct error *error);

void replay_task_free(struct replay_task *task);
