// An event in detector terms: "251 adjacent HB cells of equal energy", "ECAL FED 610: a tower block
// of length 0". It says what the data holds, and knows nothing of what a target makes of it.
#pragma once

#include "core/input.h"
#include "corpus/occupancy.h"

// The members `description`, an array of phrases, and `contents`, which counts `feds`, `bytes`,
// `hcal_cells`, `ecal_crystals`, `pixels` and `pixel_clusters`.
json_t *describe_event(const struct event *event, const struct cabling *cabling);

// The same for all events of a case, or for plain bytes. `contents` also counts `events`, and the
// last phrase gives the environment unless it is the default.
json_t *describe_input(const struct input *input, const struct cabling *cabling);

// Appends a line for each phrase, after `indent`.
void description_print(const json_t *described, const char *indent, struct buffer *text);
