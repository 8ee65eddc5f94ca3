// Something that goes wrong on purpose, as plain data and as one word of text. Cases store the
// text, so its meaning never changes.
//
//     ACTION[=VALUE][:CALL | :kernel=NAME][@N | @N+ | @P% | @P%+][,once][,late=N][,seed=N]
//
//     fail:cudaMalloc@3      sticky=ecc:kernel=fit@2      slow-stream=50ms:cudaMemcpy*@5%,seed=7
#pragma once

#include "core/buffer.h"

// Who carries a fault out, and what may be concluded from a run in which it fired.
enum fault_level {
    LEVEL_CALL,   // the layer above the runtime; a correct program copes
    LEVEL_DEVICE, // the virtual GPU, within what the API allows; likewise
    LEVEL_DAMAGE, // the virtual GPU; no program can be blamed for what follows
};

#define FAULT_ACTIONS(X)                          \
    X(FAIL, "fail", CALL, CODE)                   \
    X(MEMORY, "memory", CALL, SIZE)               \
    X(PINNED, "pinned", CALL, SIZE)               \
    X(STICKY, "sticky", CALL, CAUSE)              \
    X(SLOW_STREAM, "slow-stream", CALL, TIME)     \
    X(SLOW_EVENT, "slow-event", CALL, TIME)       \
    X(SLOW_CALLBACK, "slow-callback", CALL, TIME) \
    X(SLOW_DEVICE, "slow-device", CALL, TIME)     \
    X(DELAY, "delay", DEVICE, NONE)               \
    X(HASTEN, "hasten", DEVICE, NONE)             \
    X(FILL, "fill", DEVICE, FILL)                 \
    X(TRUNCATE, "truncate", DAMAGE, NONE)         \
    X(CORRUPT, "corrupt", DAMAGE, NONE)           \
    X(FLIP_MEMORY, "flip-memory", DAMAGE, NONE)   \
    X(FLIP_RESULT, "flip-result", DAMAGE, NONE)

#define X(symbol, name, level, value) FAULT_##symbol,
enum fault_action { FAULT_ACTIONS(X) FAULT_ACTION_COUNT };
#undef X

// What fresh device memory holds. The numbers are stored in cases.
enum fill { FILL_ZERO, FILL_JUNK, FILL_NAN, FILL_STALE, FILL_COUNT };

enum sticky_cause { STICKY_ASSERT, STICKY_ILLEGAL_ADDRESS, STICKY_ECC, STICKY_LOST, STICKY_COUNT };

enum fault_repeat {
    REPEAT_NEVER,  // it fires once
    REPEAT_ALWAYS, // and at every occurrence after that
    REPEAT_BY_LOT, // whenever its lot falls again; only with a chance
};

#define FAULT_FOREVER UINT64_MAX
#define FAULT_CERTAIN 1000000U

struct fault {
    enum fault_action action;
    uint64_t value; // bytes, microseconds, a fill or a sticky cause, as the action needs
    char code[64];  // the name of the error for FAULT_FAIL; empty leaves the choice to each call

    char subject[96]; // a name, in which * stands for any text; empty for all
    bool of_kernel;   // it names the kernels that are launched, not calls

    uint64_t occurrence; // from 1; or 0, and
    uint32_t chance;     // in parts of FAULT_CERTAIN
    enum fault_repeat repeat;

    uint64_t late; // the later call at which a sticky error surfaces; 0 for the next that waits
    uint64_t seed; // for the lot, and for the bit or byte that is hit
};

extern const char *const fill_names[FILL_COUNT];

enum fault_level fault_level(const struct fault *fault);

// Checks the form alone: which calls and codes there are depends on the toolkit (core/calls.h).
bool fault_parse(const char *text, struct fault *fault, struct error *error);

// Appends the shortest text that fault_parse turns into this fault.
void fault_print(const struct fault *fault, struct buffer *text);

// The same as a string to free().
char *fault_text(const struct fault *fault);

bool fault_equals(const struct fault *a, const struct fault *b);

// Whether the subject covers this name.
bool fault_names(const struct fault *fault, const char *name);

// {0} at the start of a run.
struct fault_counter {
    uint64_t occurrences;
    bool has_fired;
};

// Counts an occurrence, and says whether the fault fires at it.
bool fault_is_due(const struct fault *fault, struct fault_counter *counter);

// A random number that follows from the seed and the occurrence alone.
uint64_t fault_lot(const struct fault *fault, uint64_t occurrence);
