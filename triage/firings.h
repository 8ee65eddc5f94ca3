// What became of the faults of one run or of many, for a report.
#pragma once

#include "core/channel.h"
#include "core/journal.h"

#include <stdio.h>

// {0} has seen nothing.
struct firings {
    json_t *faults;       // array of `fault` and `fired`; for a program also the journal's record
    json_t *consequences; // array of `faults`, `outcome` and `input`: what followed from damage
};

// Once an input has ended.
void firings_add_input(struct firings *firings, const struct channel_state *state);

// Gives this path to the consequences that have none yet.
void firings_name_input(struct firings *firings, const char *path);

void firings_add_program(struct firings *firings, const struct environment *environment,
                         const struct journal *journal);

// Adds all that another has seen of inputs.
void firings_join(struct firings *firings, const struct firings *other);

// Whether any fault has fired.
bool firings_any(const struct firings *firings);

// A line for each fault and each consequence.
void firings_print(const struct firings *firings, FILE *stream, const char *prefix);

// Sets the members `faults` and `consequences`, and gives the document back.
json_t *firings_report(const struct firings *firings, json_t *document);

void firings_free(struct firings *firings);
