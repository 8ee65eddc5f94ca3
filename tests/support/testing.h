// cmocka with the headers it needs, and what every test may want.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// cmocka's fail() would hide the one in core/error.h.
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "core/error.h"

// Fails with the error's message if `call` returns false.
#define assert_done(call, error)                         \
    do {                                                 \
        if (!(call))                                     \
            fail_msg("%s: %s", #call, (error)->message); \
    } while (0)

// Unlike assert_float_equal, this works in double and fails on NaN.
#define assert_near(value, expected, tolerance)                      \
    do {                                                             \
        double value_ = (value), expected_ = (expected);             \
        if (!(__builtin_fabs(value_ - expected_) <= (tolerance)))    \
            fail_msg("%s is %g, not %g", #value, value_, expected_); \
    } while (0)

void assert_contains(const char *text, const char *part);

// The path of a public sample such as "raw/run284928.root", under QUENCH_TEST_DATA. Without it,
// the test is skipped and says so, so ask before allocating anything.
const char *sample_path(const char *name);

// A path in a folder of this test program's own, which is removed at exit.
const char *scratch_path(const char *name);

// For a table of tests: one that gets this string as its state, and has it in its name.
#define TEST_WITH(test, state) ((struct CMUnitTest){#test " with " state, test, NULL, NULL, state})
