// The parts of the hardware check. Each appends items to an array: an object with the `subject`,
// the `outcome` and a `detail`, and members of the part's own. False if the part could not be run.
#pragma once

#include "triage/gpu/chip.h"

// A chip may lack an instruction, and need not show every defect. That is OPEN.
enum outcome { AGREES, DIFFERS, OPEN, OUTCOME_COUNT };
extern const char *const outcome_names[OUTCOME_COUNT];

// Gives the item, for more members.
json_t *item_add(json_t *items, const char *subject, enum outcome outcome, const char *detail);

// With `recorded`, the items of an earlier check answer in place of the chip.
bool check_instructions(const struct placement *chip, const json_t *recorded, json_t *items,
                        struct error *error);

// So many events of each scenario, through a bundled target that takes events.
bool check_results(const struct placement *chip, const char *name, uint64_t events, json_t *items,
                   struct error *error);

// The cases of the defects that are tried in this bundled target.
bool check_defects(const struct placement *chip, const char *name, json_t *items,
                   struct error *error);
