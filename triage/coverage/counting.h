// While this is open, every program that the command starts counts its device lines, wherever in
// the command it is started: they inherit the variable of core/chart.h.
#pragma once

#include "triage/coverage/coverage.h"

// {0} counts nothing.
struct counting {
    char *folder; // temporary
    char *charts; // within it
};

// Programs that start from now on count apart from those that started under another name. Close it
// whatever the result.
bool counting_begin(struct counting *counting, const char *name, struct error *error);

// The coverage so far, under the latest name; NULL on failure.
json_t *counting_read(const struct counting *counting, struct error *error);

void counting_close(struct counting *counting);
