// The text that someone on call reads first.
#pragma once

#include "triage/triage.h"

// How many logs crashed, a table of the causes, the crashes that share a node and a moment, and
// then each bucket. Without logs it is the report of a campaign.
void briefing_print(const struct triage *triage, FILE *stream);
