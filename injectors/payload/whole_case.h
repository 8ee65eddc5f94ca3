// Mutations above the event: which events a case has, and its environment.
#pragma once

#include "core/random.h"
#include "corpus/case.h"
#include "injectors/payload/steering.h"

// Every event is paid for at each run, so no mutation grows a case beyond this.
#define MUTATOR_MAX_EVENTS 3

// Applies one. `donor` may be NULL. False if it left the case alone.
bool mutate_whole_case(struct fuzz_case *input, const struct event *donor, bool keeps_faults,
                       struct steering *steering, struct random *random);
