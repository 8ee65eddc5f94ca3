// From the addresses of a sanitizer's stack to functions and places in the source.
#pragma once

// How a sanitizer starts a stack.
#define FIRST_FRAME "    #0 "

// The report, to free(), with its first stack as the sanitizer would have printed it with symbols,
// less the frames of system libraries. Without llvm-symbolizer that stack has no frames.
char *symbols_look_up(const char *report);
