// Takes a target's canonical result down, and hands it to the command.
#pragma once

#include "targets/library.h"

// After each event or input of bytes. It does nothing unless the command wants the result.
void results_collect(const struct library *library);

// At the end of the input.
void results_send(void);
