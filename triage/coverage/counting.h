// While this is open, every program that the command starts counts its device lines, wherever in
// the command it is started: they inherit the variable of core/chart.h.
#pragma once

#include "triage/coverage/coverage.h"

// {0} counts nothing.
struct counting {
    char *folder; // temporary
};

// Close it whatever the result.
bool counting_open(struct counting *counting, struct error *error);

// The coverage so far; NULL on failure.
json_t *counting_read(const struct counting *counting, struct error *error);

void counting_close(struct counting *counting);
