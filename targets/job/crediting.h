// Inside a framework job: which event each piece of work, feature and finding belongs to.
#pragma once

#include <stdbool.h>

// Once in each process, after flight_connect.
void crediting_begin(void);

// This process is about to open the job's file.
void crediting_note_opening(void);

// The process exits: its queued work is run, and it is not taken for dead. The status of exit()
// is learnt by itself.
void crediting_end(int status);

// Whether this process runs the executable that has launched the job's kernels.
bool crediting_is_launcher(void);
