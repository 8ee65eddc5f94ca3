// What the layer tells the journal (core/journal.h).
#pragma once

#include "injectors/faults/invocation.h"

#include <jansson.h>

// The members `call`, `occurrence`, `kernel` and `callers`, of a call that this thread is in.
json_t *record_of_call(const struct invocation *invocation);

void record_call(const struct invocation *invocation);

// Takes the reference to `call`, which is one of those records. Without a journal it prints a line.
void record_firing(const struct fault *fault, json_t *call);
