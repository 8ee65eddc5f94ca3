// What the mutations that work on any FED share: whose a FED is, and which to change.
#pragma once

#include "injectors/payload/mutation.h"

// The member of enum detector_set that reads this FED, or 0.
unsigned detector_of_fed(uint32_t id);

// Reads a list such as "pixel,ecal", or "all".
bool detectors_parse(const char *list, unsigned *detectors, struct error *error);

// The list, to free(), that detectors_parse reads as this set.
char *detectors_format(unsigned detectors);

// One member of a set that is not empty; and any id that is reserved for one of them.
unsigned pick_detector(struct random *random, unsigned detectors);
uint32_t pick_fed_id(struct random *random, unsigned detectors);

// A FED of one of the context's detectors with at least `words` words, or NULL. Each detector is
// as likely as another, and within it each byte.
struct fed *pick_fed(const struct mutation_context *context, const struct event *event,
                     size_t words);

// A new value for a field of 1 to 32 bits: one on a boundary, near the old one, or any.
uint32_t pick_field_value(struct random *random, uint32_t value, unsigned width);

// Removes all FEDs but those of these detectors. False if there were no others.
bool keep_detectors(struct event *event, unsigned detectors);

// Corrects the lengths and checksums that cover a whole block, its detector's own among them.
void seal_fed(struct fed *fed);
