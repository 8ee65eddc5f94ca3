// How a fuzz target talks to the command that started it: a folder, named in the environment.
//
//     state       struct channel_state, mapped by both sides
//     output      what the target wrote to standard error during its latest input
//     input       what a serving replay binary, or a plain program, is to run next
//     result      its canonical result (core/result.h), if that was asked for
//     known/ID    an empty file for each error that the campaign has had
//     reports/    N.json and N.case: what the target saw, and on which input
//
// The input in flight lies in the state, so it outlives any kind of death. Whoever comes next, the
// command or the next child of a fork server, turns it into a report.
#pragma once

#include "core/checks.h"
#include "core/crowding.h"
#include "core/features.h"
#include "core/finding.h"
#include "core/gauge.h"
#include "core/input.h"
#include "core/job_state.h"
#include "core/tally.h"

#include <semaphore.h>
#include <stdatomic.h>

#define CHANNEL_VARIABLE "QUENCH_CHANNEL"
#define TARGET_VARIABLE "QUENCH_TARGET"
#define DEFECTS_VARIABLE "QUENCH_DEFECTS"
#define CONDITIONS_VARIABLE "QUENCH_CONDITIONS"

// Given this and a path, the replay program runs nothing, and writes there as JSON either the
// target's `defects` or a `failure` with its `status`.
#define LIST_DEFECTS_OPTION "--list-defects"

#define CHANNEL_VERSION 6
#define CHANNEL_INPUT "input"
#define CHANNEL_KNOWN "known"
#define CHANNEL_RESULT "result"
#define TARGET_ENDING ".so"

// Opens a line of the output that gives the cause of a death, where no sanitizer does.
#define LAST_WORDS "quench: the process ends: "

// The largest input that an engine is given or makes. AFL++ takes no more.
#define FUZZ_INPUT_LIMIT ((size_t)1 << 20)

// Why the command ended a target in the middle of an input.
enum overrun { OVERRUN_NONE, OVERRUN_TIME, OVERRUN_MEMORY };

// As in targets/looks.h.
struct looks {
    check_set checks;                           // all that are on; 0 to give each input all at once
    _Atomic uint64_t first_looks, second_looks; // each is among the inputs
    double credit, usual_cost;                  // seconds
    struct feature_set marks;
};

struct channel_state {
    uint32_t version;
    uint32_t detectors;              // those that the target reads; 0 if it takes bytes, not cases
    uint32_t seed;                   // from which the environments of those bytes follow
    _Atomic uint64_t inputs;         // begun so far; like the next two, over all processes
    _Atomic uint64_t events;         // begun
    _Atomic uint64_t launches;       // in finished inputs
    _Atomic uint64_t edges;          // seen so far, under an engine that is slow to tell
    _Atomic uint32_t given_fired;    // a bit for each fault of INJECT_VARIABLE that ever has
    _Atomic uint64_t sent, received; // reports
    struct error failure;            // why the target could not go on, if it has a status

    // Under an engine, warnings and notes go through the tallies.
    bool samples;
    bool measures; // the gauges are wanted even without that
    struct tally tallies[TALLY_SLOTS];
    struct gauge gauges[GAUGE_SLOTS];

    // A serving replay binary posts the first whenever it is idle, and then waits for the second.
    sem_t ready, request;
    _Atomic bool served; // a plain program has started, so any further process is an input's
    bool wants_notes, wants_result, quiet; // of the next request; quiet drops the target's output
    bool dismissed;                        // in place of a request: the process is to end
    int status;                            // with which a plain program ended the last one

    // While the first is set, every process adds to the second. Only the command empties it.
    bool wants_features;
    struct feature_set features;
    struct feature_set host_features; // likewise; the edges of a library's host code

    struct looks looks;
    struct job_state job; // of a framework job

    // While any kernel is being compiled, the input's time stands still.
    _Atomic int compilations;
    _Atomic uint64_t compile_microseconds; // over all inputs

    // The input in flight.
    _Atomic double started; // by monotonic_seconds; 0 between inputs
    _Atomic int process;
    _Atomic int overrun;
    _Atomic bool faulted;       // an error or a refusal was reported, so a death is only its echo
    _Atomic bool child_crashed; // a process that `process` started
    struct environment environment;
    _Atomic uint32_t fired; // a bit for each of its faults
    char consequence[512];  // the error that followed from injected damage, and is no finding
    uint32_t objections;    // messages and exits that a fault excused, and a result of -1
    int64_t gained;         // by how much control.loan_count has grown, once the target is reset
    double seconds;         // that it took, once it has ended; a second look leaves this alone
    uint64_t event_index;
    char event[48]; // "run:lumi:event"
    uint64_t size;
    uint8_t input[FUZZ_INPUT_LIMIT];
};

struct channel {
    char *folder;
    struct channel_state *state;
    struct crowding crowding; // of the input's process, as the command has watched it
};

enum report_kind { REPORT_FINDING, REPORT_REFUSAL, REPORT_DEATH };

struct report {
    enum report_kind kind;
    struct finding finding; // of a death, only the event and the faults are known
    char *text;             // what was refused; or the output of the process that died
    enum overrun overrun;
    uint64_t event_index;
    struct input input;
};

// The command creates a channel, and the target opens it. Close it whatever the result.
bool channel_create(struct channel *channel, const char *folder, struct error *error);
bool channel_open(struct channel *channel, const char *folder, struct error *error);
void channel_close(struct channel *channel);

bool channel_knows(const struct channel *channel, const char *signature);
bool channel_add_known(struct channel *channel, const char *signature, struct error *error);

// Each reports on the input in flight. The last does nothing if there is none, or it has faulted,
// and only notes the consequence if damage was injected.
bool channel_send_finding(struct channel *channel, const struct finding *finding,
                          struct error *error);
bool channel_send_refusal(struct channel *channel, const char *what, struct error *error);
bool channel_send_death(struct channel *channel, struct error *error);

// The end of what the target wrote during its latest input, to free().
char *channel_read_output(const struct channel *channel);

// Hands each waiting report to `take`, oldest first, and removes it once that has returned true.
// The channel need not be open, so the reports of a command that was killed can still be read.
typedef bool report_taker(void *context, const struct report *report, struct error *error);
bool channel_receive(struct channel *channel, report_taker *take, void *context,
                     struct error *error);
