// Shares a campaign's seeds out among the tasks, so that each runs only its own. What they reach
// comes to the others through the exchange.
#pragma once

#include "campaign/batch/order.h"

// Fills a folder for each task in the submission's SUBMISSION_SEEDS, from the given corpus and from
// what a run with no member's name has left. With fewer seeds than tasks, each task gets one.
bool seeds_deal(const struct order *order, bool of_cases, struct error *error);
