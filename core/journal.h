// What a program under test tells the command that started it: a file of JSON lines, named in
// the environment, to which every process of the program appends. Each line has a "record":
//
//     loaded       the virtual GPU is in the process; "version" is JOURNAL_VERSION
//     finding      the fields of finding_to_json
//     files        "paths" of the executable and the libraries in the process
//     launches     "kernel" was launched "count" more times; also its "declaration", and whether it
//                  was "checked" and has "assertions" and "line_information"
//     headroom     "kernel" at "file" and "line" reached byte "reached" of a buffer of "size"
//     pooling      a "sign" that the program pools memory without naming the pieces
//     unsupported  "what" was refused
//     call         on request (core/injection.h), each "call" of the runtime or the driver: its
//                  "occurrence" in the process, the "kernel" that it launches, whether it
//                  "can_fail", and its "callers", innermost first, each an "object" and the
//                  "offset" returned to
//     fired        the "fault" has taken effect, for the first time in the process, at such a call
#pragma once

#include "core/finding.h"

#define JOURNAL_VARIABLE "QUENCH_JOURNAL"
#define JOURNAL_VERSION 1

// Appends `fields`, whose reference it takes, as one record. False if no journal is named, so
// that the caller can speak to standard error instead.
bool journal_append(const char *record, json_t *fields);

struct journal {
    struct finding *findings;
    size_t finding_count;
    json_t *launches;      // object: kernel name to count
    json_t *kernels;       // object: declaration to the fields above, with "launches" for the count
    json_t *files;         // object whose keys are the paths
    json_t *headroom;      // array of those records, fullest first
    json_t *pooling;       // array of distinct signs
    json_t *unsupported;   // array of distinct strings
    json_t *calls, *fired; // arrays of those records
    json_t *consequences;  // array of `faults` and `outcome`, for each error after injected damage
};

// A missing file is an empty journal, and a last line that was cut off is passed over. Free the
// journal whatever the result.
bool journal_read(const char *path, struct journal *journal, struct error *error);
void journal_free(struct journal *journal);

// Takes the finding over, and gives it the faults that have fired so far. After damage it is at
// most a consequence.
void journal_add_finding(struct journal *journal, struct finding finding);
