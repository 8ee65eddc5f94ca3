// From the addresses of a sanitizer's stack to a place in the source.
#pragma once

#include "core/finding.h"

// Sets `kernel`, `file` and `line` from the innermost frame, of the first stack in `report`, that
// stands in the user's code. Without such a frame, or without llvm-symbolizer, it sets nothing.
void stack_locate(const char *report, struct finding *finding);
