// What replay says of raw data once it is through: each guilty event, by fault.
#pragma once

#include "triage/replay.h"

void replay_print_guilty(const struct replay *replay, FILE *stream);
