// The driver prints a failed assertion to standard error during the wait that meets it, and tells
// the program nothing but a code. This keeps a copy of what goes there meanwhile.
#pragma once

#include <sys/types.h>

struct overhearing {
    off_t start;  // in the file that standard error is
    int original; // standard error, if it is no file and has been put aside; else -1
};

// One at a time.
struct overhearing overhear_begin(void);

// Gives the start of what was written, to free(). All of it reaches standard error as ever.
char *overhear_end(struct overhearing *overhearing);
