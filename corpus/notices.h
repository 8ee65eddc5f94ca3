// What readers tell, for a report: an object with the lists of messages `warnings`, `strays` and
// `errors`. The functions pass over one that is NULL.
#pragma once

#include "corpus/reader.h"

json_t *notices_new(void);
void notices_add(json_t *notices, enum notice notice, const struct error *what);
void notices_extend(json_t *notices, json_t *more);
