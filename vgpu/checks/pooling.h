// Signs that a program parts its allocations without naming the pieces, so that small overruns go
// unseen. They are guesses and no findings: the journal hears of each kind once.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The bytes of a launch's parameters.
void pooling_see_launch(const char *kernel, const uint8_t *parameters, size_t size);

// Memory or an event that the program has just been given.
void pooling_see_allocation(uint64_t address);
void pooling_see_event(void);

// One end of a copy or a fill.
void pooling_see_transfer(uint64_t address, uint64_t size);
