// The patterns that say what the lines of a log mean. docs/triage.md describes their file.
#pragma once

#include "core/file.h"
#include "core/finding.h"

#define PATTERNS_VERSION 1

// What a match means. Those up to `backtrace` are evidence of a crash.
#define ROLES(X)              \
    X(CAUSE, "cause")         \
    X(CRASH, "crash")         \
    X(SUSPECT, "suspect")     \
    X(ECHO, "echo")           \
    X(STACK, "stack")         \
    X(ENDING, "ending")       \
    X(BACKTRACE, "backtrace") \
    X(BLAME, "blame")         \
    X(CONTEXT, "context")     \
    X(PATH, "path")           \
    X(CLUE, "clue")           \
    X(PREFIX, "prefix")       \
    X(START, "start")         \
    X(FRAME, "frame")         \
    X(WRAPPER, "wrapper")     \
    X(SYSTEM, "system")       \
    X(SHARED, "shared")       \
    X(SIGN, "sign")           \
    X(SORT, "sort")           \
    X(COMMON, "common")

// The names that a pattern may give its groups.
#define FIELDS(X)             \
    X(KIND, "kind")           \
    X(MESSAGE, "message")     \
    X(ASSERTION, "assertion") \
    X(VALUES, "values")       \
    X(FUNCTION, "function")   \
    X(ENTRY, "entry")         \
    X(FILE, "file")           \
    X(LINE, "line")           \
    X(STATEMENT, "statement") \
    X(BLOCK, "block")         \
    X(THREAD, "thread")       \
    X(TEXT, "text")           \
    X(STACK, "stack")         \
    X(OTHER, "other")         \
    X(SIGNATURE, "signature") \
    X(NUMBER, "number")       \
    X(ADDRESS, "address")     \
    X(LIBRARY, "library")     \
    X(RUN, "run")             \
    X(LUMI, "lumi")           \
    X(EVENT, "event")         \
    X(MODULE, "module")       \
    X(TYPE, "type")           \
    X(RELEASE, "release")     \
    X(HOST, "host")           \
    X(PID, "pid")             \
    X(YEAR, "year")           \
    X(MONTH, "month")         \
    X(DAY, "day")             \
    X(CLOCK, "clock")         \
    X(ZONE, "zone")

#define TRAITS(X)                     \
    X(LATE, "late")                   \
    X(VAGUE, "vague")                 \
    X(UNLOCATED, "unlocated")         \
    X(STACK_FOLLOWS, "stack-follows") \
    X(UNEXPLAINED, "unexplained")     \
    X(LAST, "last")

#define X(symbol, name) ROLE_##symbol,
enum role { ROLES(X) ROLE_COUNT };
#undef X
#define X(symbol, name) FIELD_##symbol,
enum field { FIELDS(X) FIELD_COUNT };
#undef X
#define X(symbol, name) TRAIT_##symbol,
enum trait { TRAITS(X) TRAIT_COUNT };
#undef X

#define EVIDENCE_ROLES (ROLE_BACKTRACE + 1)

struct pattern {
    char *name;
    enum role role;
    struct path_list cues;  // words of which one stands in or near every match
    char *unless;           // words that, just before a cue, make it none; or NULL
    enum finding_kind kind; // KIND_COUNT if the match decides
    char *message;          // or NULL, likewise
    bool is[TRAIT_COUNT];
    struct expression *expression;
};

// {0} is empty. Where two patterns match at one place, the earlier one counts.
struct patterns {
    struct pattern *all;
    size_t count;
    json_t *definitions;

    // No pattern of a role stands outside its range.
    struct pattern_range {
        size_t start, end;
    } ranges[ROLE_COUNT];
};

// Those that are built in.
struct patterns patterns_standard(void);

// Puts the patterns of a file before those that are there, and in place of any with the same role
// and name.
bool patterns_add_file(struct patterns *patterns, const char *path, struct error *error);
bool patterns_add_text(struct patterns *patterns, const char *path, const char *text,
                       struct error *error);

void patterns_free(struct patterns *patterns);

extern const char *const field_names[FIELD_COUNT];
