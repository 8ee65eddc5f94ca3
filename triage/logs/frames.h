// The stack in a log, and the frame of it in which the fault stands.
#pragma once

#include "triage/logs/match.h"
#include "triage/sighting.h"

// Owns all but `sign`.
struct frames {
    struct stack stack;
    size_t culprit;             // an index; the count if no frame will do
    char *entry;                // the kernel that was launched
    char *statement;            // of the first frame, if the log has it
    const struct pattern *sign; // what the frames above the culprit show, such as an abort; or NULL
};

// Reads the first stack in `text`. If `after` is a frame's number, the stack goes on from there.
struct frames frames_read(const struct patterns *patterns, struct span text, struct span after);
void frames_free(struct frames *frames);

// The bare name, to free(), of a function as a log has it: mangled or not, whole or cut off. For a
// wrapper that launches a functor, it is the functor's. NULL if there is none.
char *frames_function_name(const struct patterns *patterns, struct span function);
