// NVIDIA's compute-sanitizer around a target's process. Its log is sure to be whole only when it
// has ended, so such a process runs one input.
#pragma once

#include "triage/gpu/chip.h"
#include "triage/verdict.h"

#define SANITIZER_TOOL_COUNT 4
extern const char *const sanitizer_tools[SANITIZER_TOOL_COUNT];

// The tool that looks for this kind of finding, or NULL.
const char *sanitizer_tool_for(enum finding_kind kind);

// False for a race outside shared memory, and an unset read outside global memory.
bool sanitizer_can_see(const struct finding *finding);

// Fails as unsupported if it is not installed.
bool sanitizer_check(struct error *error);

// Rewrites the words and the environment that start a target. The log goes to `folder`.
bool sanitizer_wrap(const char *tool, const char *folder, struct path_list *words,
                    struct path_list *changes, struct error *error);

// For a target that did not start: if the log has a complaint, that becomes the error.
void sanitizer_explain(const char *folder, struct error *error);

// Adds the findings in that log to the verdict, where the first error replaces one that the watch
// could give only a kernel. Fails if there is no error and the sanitizer has not checked the run.
bool sanitizer_read(const char *folder, enum venue venue, struct verdict *verdict,
                    struct error *error);
