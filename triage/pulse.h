// A task's sign of life, in its member's home. It stands in for a lock, which a shared file system
// may ignore, or keep for a host that is gone.
#pragma once

#include "triage/submission.h"

#define PULSE_SECONDS 5

struct pulse {
    uint64_t submission; // its number; 0 if there is no pulse
    enum task_state state;
    uint64_t at;     // seconds since 1970, by the task's host
    uint64_t starts; // for this submission

    // What the member had done before this submission.
    double earlier_seconds;
    uint64_t earlier_executions;
};

// A file that is missing or damaged is no pulse.
struct pulse pulse_read(const char *home);

// It sets `at`.
bool pulse_write(const char *home, struct pulse *pulse, struct error *error);

// It says "running", but is older than the clocks of two hosts can explain.
bool pulse_has_faded(const struct pulse *pulse);
