// For tests that watch a campaign on the maze while it runs.
#pragma once

#include "core/file.h"
#include "core/process.h"
#include "tests/campaign/maze.h"
#include "tests/targets/fixtures.h"

#define MAZE (BUILD_FOLDER "/tests/campaign/maze.so")

#define PATIENCE_SECONDS 300

// Gives the test a folder of switches, all off, and seeds/ with one harmless input. Returns the
// path for its campaign, beside those.
const char *maze_begin(const char *test);

// In the test's folder. The second writes it.
const char *maze_path(const char *name);
const char *maze_file(const char *name, const char *text);

// Puts a case into the corpus of a worker, under its proper name, and gives its path.
const char *plant_case(const char *campaign, const char *worker, const char *start, size_t size);

// Starts `quench fuzz` on the maze and those seeds, in a process group of its own. What it says
// goes to the test's file "said".
struct process start_fuzz(const char *campaign, const char *const *more);
const char *said(void);

// Fails if the campaign ends first.
#define WAIT_UNTIL(process, condition)                                            \
    for (double deadline = monotonic_seconds() + PATIENCE_SECONDS; !(condition);) \
        if (process_wait(process, 0.05) || monotonic_seconds() > deadline)        \
    fail_msg("never %s:\n%s", #condition, said())

// A member of a worker's worker.json, or 0.
uint64_t worker_count(const char *campaign, const char *worker, const char *key);

// Sends the signal, and checks the status and that no process is left.
void end_fuzz(struct process *process, int signal, int status);

// Returns when the last process below this one has gone.
void wait_for_orphans(void);
