// Compares a run with the same input's run with FUSING_NONE, or in the serial build. No
// warning can explain such a difference, so it is a mismatch by itself. docs/mismatches.md has the
// rules.
#pragma once

#include "triage/contrast.h"

// Where an input can run. `serial.run` is NULL if the target has no second build.
struct builds {
    struct subject device, serial;
};

// What was compared, over any number of inputs. {0} is nothing.
struct oracle {
    uint64_t comparisons;
    uint64_t with_serial; // of those
    uint64_t passed_over; // since both runs failed, or a fault was injected
    json_t *stages;       // as result_tally leaves it, for the runs that agreed
};

// Makes the reference run for `factor`, and compares `verdict`, which `environment` gave, with it.
// The mismatch has no signature if there is none. `oracle` may be NULL.
bool oracle_compare(struct oracle *oracle, const struct builds *builds, enum factor factor,
                    const struct environment *environment, const struct verdict *verdict,
                    struct finding *mismatch, struct error *error);

// Each says what was compared, and how many rows the tolerances let pass.
void oracle_print(const struct oracle *oracle, FILE *stream);
json_t *oracle_to_json(const struct oracle *oracle);

void oracle_free(struct oracle *oracle);
