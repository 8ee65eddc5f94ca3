// What a framework job and the command share, within their channel (core/channel.h). The job's two
// output streams go to the channel's `output`, and it appends to `credits`.
//
// Work is tagged with the number of progress lines that stood in the output when it was queued, so
// the first event has the tag 1. The channel's `event_index` holds the tag of what is going on.
#pragma once

#include "core/buffer.h"
#include "core/features.h"

#include <limits.h>
#include <regex.h>
#include <stdatomic.h>

#define JOB_ENGINE "frd"
#define JOB_LIBRARY "quench-job.so"
#define JOB_OUTPUT "output"
#define JOB_CREDITS "credits"

// A job does not say which it reads.
#define JOB_DETECTORS 7

#define DEFAULT_PROGRESS "Begin processing"
#define NO_PROGRESS "none"
#define PROGRESS_PATTERN_LIMIT 1024

// Of all that comes before the job opens its file.
#define START_UP_TAG 0

// One run over one file. It starts as {0}, apart from the first group.
struct job_run {
    uint64_t device, inode; // of the file
    bool forgives;          // an error with a known signature is kept from the job
    double began;           // by monotonic_seconds

    _Atomic int opener;          // the first process to open the file,
    _Atomic uint64_t opened_at;  // and 1 more than the size of the output by then
    _Atomic int launcher;        // the first process to launch a kernel
    _Atomic bool several_launch; // another has too
    _Atomic uint32_t threads;    // that have queued work for an event
    _Atomic uint64_t queued;     // pieces of work for events
    _Atomic double lead;         // seconds until the first event's work, less compiling
    _Atomic bool diverted;       // the launcher's output goes elsewhere, so it has stopped
    _Atomic bool stopped;        // for that, or for an error or a refusal
    _Atomic int status;          // the launcher's, if it exited
};

struct job_state {
    char progress[PROGRESS_PATTERN_LIMIT];
    int command;             // the process that starts the job
    char launcher[PATH_MAX]; // the executable that has launched kernels,
    bool captures;           // whose output is to be taken from a wrapper that diverts it,
    bool stands_alone;       // and which alone opens the file and launches
    bool may_fork;
    _Atomic int server; // the process that waits where the job opens its file, and forks; or 0
    double start_up;    // the seconds that it took to get there
    struct job_run run;
};

// A record of `credits`, which its features follow. A tag may have several.
struct job_credit {
    uint32_t tag, launches, feature_count;
};

// Appends a record. It empties the set.
void job_credit_add(struct buffer *credits, uint64_t tag, uint64_t launches,
                    struct feature_set *features);

// Reads the record at `offset` and moves past it. Gives its features, or NULL if it is not whole.
const uint32_t *job_credit_next(const struct buffer *credits, size_t *offset,
                                struct job_credit *credit);

// Counts the progress lines in a growing file. All who count from one offset get one answer for one
// content. A line counts as soon as it matches, even if it has not ended.
struct progress_counter {
    regex_t pattern;
    bool has_pattern;
    uint64_t offset;
    uint32_t count;
    struct buffer line; // the start of the last one
    bool counted;       // that line
};

// The pattern is an extended regular expression, or NO_PROGRESS. Close it whatever the result.
bool progress_open(struct progress_counter *counter, const char *pattern, struct error *error);
void progress_close(struct progress_counter *counter);

void progress_restart(struct progress_counter *counter, uint64_t offset);

// Reads what is new, and gives the count.
uint32_t progress_count(struct progress_counter *counter, int descriptor);
