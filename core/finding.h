// One thing that went wrong, wherever it was seen: on the device, in the host or in a log.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

#define FINDING_KINDS(X)                  \
    X(ASSERT, "assert")                   \
    X(TRAP, "trap")                       \
    X(OUT_OF_BOUNDS, "out-of-bounds")     \
    X(USE_AFTER_FREE, "use-after-free")   \
    X(MISALIGNED, "misaligned")           \
    X(ILLEGAL_ADDRESS, "illegal-address") \
    X(UNINITIALIZED, "uninitialized")     \
    X(RACE, "race")                       \
    X(STREAM_RACE, "stream-race")         \
    X(BARRIER, "barrier")                 \
    X(HANG, "hang")                       \
    X(MISMATCH, "mismatch")               \
    X(LEAK, "leak")                       \
    X(LAUNCH_FAILURE, "launch-failure")   \
    X(OUT_OF_MEMORY, "out-of-memory")     \
    X(OUT_OF_RANGE, "out-of-range")       \
    X(EXCEPTION, "exception")             \
    X(SEGFAULT, "segfault")               \
    X(NAN, "nan")                         \
    X(OTHER, "other")

#define X(symbol, name) KIND_##symbol,
enum finding_kind { FINDING_KINDS(X) KIND_COUNT };
#undef X

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_COUNT };

extern const char *const finding_kind_names[KIND_COUNT];
extern const char *const severity_names[SEVERITY_COUNT];

// Owns its strings and its JSON. Whatever is not known is NULL or 0.
struct finding {
    enum finding_kind kind;
    enum severity severity;
    char *kernel;    // bare name of the function in which the fault stands
    char *entry;     // bare name of the kernel that was launched
    char *assertion; // the text of a failed assertion
    char *statement; // the source text at file:line
    char *message;   // what happened, for a person
    char *file;      // the innermost place in the user's code
    uint32_t line;
    char *other_kernel; // the second access, where there is one
    char *other_statement;
    char *other_file;
    uint32_t other_line;
    bool has_other_thread;
    uint32_t other_block[3];
    uint32_t other_thread[3];
    char *device;    // which device saw it: "host", or one of venue_names
    bool has_thread; // block and thread are known
    uint32_t block[3];
    uint32_t thread[3];
    char *signature; // set by signature_assign
    bool weak;       // the signature may join different faults, or part equal ones
    char *input;     // path of the input that caused it
    char *event;     // "run:lumi:event"
    char *faults;    // the injected ones that had fired, as words for --inject
    char *needs;     // the faults and capacity without which a replay lacks it; NULL if not tried

    json_t *waits;      // of a deadlock or a hang: where each group of threads is
    json_t *stack;      // of a crash on the host: its frames, innermost first
    json_t *nan_origin; // the birth of the NaN or infinity behind it
};

// Every field, null where unknown. Strings pass through text_printable.
json_t *finding_to_json(const struct finding *finding);
bool finding_from_json(const json_t *json, struct finding *finding, struct error *error);

// A few indented lines for a person. Print them with text_print.
void finding_describe(const struct finding *finding, struct buffer *text);

// To see such a finding again takes an input's whole limit of time.
bool finding_is_host_hang(const struct finding *finding);

// Whether both have one signature and one severity.
bool finding_is_like(const struct finding *one, const struct finding *other);

// One line, to free().
char *finding_summary(const struct finding *finding);

struct finding finding_copy(const struct finding *finding);
void finding_free(struct finding *finding);
