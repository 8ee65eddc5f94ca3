// A text file that a person has written, line by line, whichever editor saved it.
#pragma once

#include "core/error.h"

#include <stddef.h>

// It may change the line, which has no ending. The first has the number 1.
typedef bool line_taker(void *context, char *line, size_t number, struct error *error);

// Lines end with LF, CR or both, and a byte-order mark is passed over. A file with a NUL, or of
// more than `limit` bytes, is refused. The error of a line gets its path and number.
bool line_file_read(const char *path, size_t limit, line_taker *take, void *context,
                    struct error *error);
