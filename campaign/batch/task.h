// One task of a submission, on its node: `quench fuzz` as the task's member, for the time that the
// task has left. It may be started any number of times, on any host; the latest start takes over.
#pragma once

#include "triage/submission.h"

// Tells `quench fuzz` among how many tasks it can exchange cases, so that it need not look.
#define TASKS_VARIABLE "QUENCH_TASKS"

// `words` are for `quench fuzz`, and end with NULL. Catch interrupts first. Gives the exit status:
// 0 once nothing is left to do, whatever was found.
int task_run(const struct submission *submission, uint64_t index, const char *const *words);
