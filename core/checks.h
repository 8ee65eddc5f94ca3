// The checks that a run can make. docs/checks.md describes each.
#pragma once

#include "core/buffer.h"
#include "core/error.h"

#include <jansson.h>

// The symbol, the name, and whether "all" stands for it too.
#define CHECKS(X)                           \
    X(BOUNDS, "bounds", true)               \
    X(RACE, "race", true)                   \
    X(UNINITIALIZED, "uninitialized", true) \
    X(HANG, "hang", true)                   \
    X(BARRIER, "barrier", true)             \
    X(STREAM_RACE, "stream-race", true)     \
    X(LEAK, "leak", true)                   \
    X(NAN, "nan", false)

#define X(symbol, name, usual) CHECK_##symbol,
enum check { CHECKS(X) CHECK_COUNT };
#undef X

typedef uint32_t check_set;

#define CHECK_BIT(check) ((check_set)1 << (check))

#define USUAL_CHECK_BIT(symbol, name, usual) | (check_set)(usual) << CHECK_##symbol
#define USUAL_CHECKS (0 CHECKS(USUAL_CHECK_BIT))

// Those for which a kernel tells the device of each access to shared and global memory.
#define WATCHING_CHECKS (CHECK_BIT(CHECK_RACE) | CHECK_BIT(CHECK_STREAM_RACE))

extern const char *const check_names[CHECK_COUNT];

static inline bool check_is_on(check_set checks, enum check check)
{
    return checks & CHECK_BIT(check);
}

// Names, "all" and "none", parted by commas; NULL is "all". Bounds are how the virtual GPU finds
// memory at all, so every set has them. An unknown name fails with EXIT_UNSUPPORTED.
bool checks_parse(const char *list, check_set *checks, struct error *error);

// Appends the names, as checks_parse takes them.
void checks_describe(check_set checks, struct buffer *text);

// A line for a report, after `prefix`: the checks that ran, and the usual ones that did not.
void checks_print(check_set checks, const char *prefix, FILE *stream);

// An array of names. Those that only a later version knows are passed over.
json_t *checks_to_json(check_set checks);
check_set checks_from_json(const json_t *json);
