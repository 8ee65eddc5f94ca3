// Running the command with --gpu where there is none: in a rehearsal, or on a mock of NVIDIA's
// libraries.
#pragma once

#include "tests/targets/fixtures.h"

#define AILING (BUILD_FOLDER "/tests/gpu/ailing.so")
#define AILING_PLAIN (BUILD_FOLDER "/tests/bin/ailing_plain")
#define MOCKS BUILD_FOLDER "/tests/gpu/mock"

#define ASSERT_SIGNATURE "assert:admit:matched<limit"

#define REHEARSAL "QUENCH_GPU_REHEARSAL=1"
#define MOCKED ("LD_LIBRARY_PATH=" MOCKS)
#define MOCK_ASSERTS                                                                          \
    ("MOCK_LINE=/src/ailing.cu:16: void admit(unsigned int) [with unsigned int limit = 4U]: " \
     "block: [0,0,0], thread: [1,0,0] Assertion `matched < limit` failed.")

// With a LIST of changes to the environment.
#define QUENCH_WITH(changes, ...) run_program(LIST((QUENCH_PROGRAM), __VA_ARGS__), changes)
#define REHEARSE(...) QUENCH_WITH(LIST(REHEARSAL), __VA_ARGS__)

// The path of an input with this ailment; any other letter is harmless.
const char *ailing_input(char ailment);

// The document in a file, which lasts until the test program ends.
const json_t *kept_json(const char *path);

// Puts a compute-sanitizer first in PATH that runs its program, and writes `log` if its tool is
// this one, and else a clean log. Gives the change to the environment.
const char *mock_sanitizer(const char *tool, const char *log);

// A record of memcheck's for the ailment 'o'.
const char *memcheck_log(void);
