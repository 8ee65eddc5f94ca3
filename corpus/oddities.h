// What a healthy detector would not send, for corpus/description.h.
#pragma once

#include "corpus/occupancy.h"

#include <jansson.h>

// Appends phrases to an array. Of many damaged FEDs, only the first few get their own.
void oddities_describe(const struct event *event, const struct cabling *cabling, json_t *phrases);
