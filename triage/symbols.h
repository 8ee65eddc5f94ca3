// From the addresses of a stack to functions and places in the source.
#pragma once

#include <jansson.h>

// How a sanitizer starts a stack.
#define FIRST_FRAME "    #0 "

// The path of the symbolizer, to free(); or NULL.
char *symbols_find_program(void);

// The report, to free(), with its first stack as the sanitizer would have printed it with symbols,
// less the frames of system libraries. Without llvm-symbolizer that stack has no frames.
char *symbols_look_up(const char *report);

// For each return address, an `object` and an `offset`, an array of the user's frames there,
// innermost first. A frame has a `function`, a `file` and a `line`, null where unknown; and if the
// line is, the `address`.
json_t *symbols_describe(const json_t *addresses);
