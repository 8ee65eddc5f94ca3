// From the addresses of a sanitizer's stack to a place in the source.
#pragma once

#include "core/finding.h"

// The innermost function of the user's, or the one into which that was inlined.
enum stack_frame { FRAME_INNERMOST, FRAME_NOT_INLINED };

// Sets `kernel`, `file` and `line` from the first stack in `report`. Without a frame in the user's
// code, or without llvm-symbolizer, it sets nothing.
void stack_locate(const char *report, enum stack_frame wanted, struct finding *finding);
