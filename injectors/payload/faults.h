// Mutations of the faults and the capacities in a case's environment.
#pragma once

#include "core/environment.h"
#include "core/random.h"

// Each returns false if it has changed nothing.
bool mutate_faults(struct environment *environment, struct random *random);
bool mutate_capacities(struct environment *environment, struct random *random);
