// For tests of submissions. Whatever these return lasts until the test program ends.
#pragma once

#include "core/file.h"
#include "core/process.h"
#include "tests/targets/fixtures.h"

#include <unistd.h>

// Both take bytes. With MISHAP=overrun, any that do not start with a full stop show the fault.

// A name that a careless script or submit file would take apart or expand.
#define AWKWARD "a b'c\"d $HOME $(x) `y` %j, z"

// The limit is only there to end a test that has failed.
#define WAIT_UNTIL(condition)                                                     \
    for (double limit_ = monotonic_seconds() + 180; !(condition); usleep(200000)) \
        if (monotonic_seconds() > limit_)                                         \
    fail_msg("waited in vain for %s", #condition)

// Empty or NULL if there is no such file.
const char *text_of(const char *path);
const json_t *json_of(const char *path);

const json_t *status_of(const char *campaign);
uint64_t tasks_in_state(const char *campaign, const char *state);

// Of a member's first worker of libFuzzer; 0 before it has saved any.
uint64_t executions_of(const char *home);
bool has_launched(const char *home);

// In a file of a member that does not run.
void change_number(const char *home, const char *name, const char *key, json_t *value);

// Leaves that member two seconds of its eight hours.
void skip_to_the_end_of_the_night(const char *home);

// The contents of a folder's seeds or cases, sorted, with a space after each.
const char *inputs_in(const char *folder);

// Starts a task's script with its number, in `folder` if that is not NULL.
struct process start_task(const char *script, const char *index, const char *folder,
                          const char *log);

// Shows the log if the status is another.
void assert_ends_with(struct process *process, int status, const char *log);
