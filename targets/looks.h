// The checks for races take several times as long as all else together, and most inputs of a
// campaign only repeat what earlier ones did. So an input first runs without them. It gets a second
// look, with them, if it leaves a mark (core/control.h) that no input with them has left. Others
// are drawn for them at once, to make up a fixed share of the time. It all goes by the clock, as
// the engines' own choices do.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Once the kernels are compiled. It does nothing unless the channel names the checks.
void looks_open(void);

// Around each input. The second says whether the input is due a second look.
void looks_begin(bool is_second_look);
bool looks_end(void);

// For the virtual GPU's listener.
void looks_take_mark(uint32_t mark);
