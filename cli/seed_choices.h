// The options of seed that choose events by a log or by a target.
#pragma once

#include "cli/target_options.h"
#include "triage/selection.h"

// Adds the events of each --from-log to the wanted. It fails if the logs name none.
bool seed_want_from_logs(const struct arguments *arguments, struct seeding *seeding,
                         struct error *error);

// Those from `first` on are only suspects, so one that was found excuses the others.
void seed_excuse_missing(struct seeding *seeding, size_t first);

// As seeding_add on the operands, through the selection if there is a target.
bool seed_operands(const struct arguments *arguments, struct seeding *seeding,
                   struct selection *selection, struct error *error);

// Neither tells anything if there was no target.
void seed_print_selection(const struct selection *selection);
json_t *seed_add_selection(const struct selection *selection, json_t *document);
