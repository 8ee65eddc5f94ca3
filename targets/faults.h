// The faults of the input in flight, and what they excuse.
#pragma once

#include "core/finding.h"

// Finds the layer of faults, and reads those that every input is to have.
bool faults_connect(struct error *error);

// Whether those ask for smaller capacities.
bool faults_shrink_capacities(void);

// Adds those to the environment of the input in flight.
bool faults_add_given(struct error *error);

// Faults fire between these two.
void faults_begin(void);
void faults_end(void);

// For a target that gives up with a message of its own. True if an injected error accounts for
// that: each does so once, and a sticky one for the rest of the input.
bool faults_excuse_failure(void);

// True if damage was injected before this finding, which is then kept as its consequence.
bool faults_excuse_finding(const struct finding *finding);
