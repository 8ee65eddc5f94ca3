// How many launches are queued and have not run, over all processes of a program under test. The
// count lies in a mapped file beside the journal, so it is right however a process ends.
#pragma once

#include <stdint.h>

// Does nothing if no journal is named.
void backlog_add(int64_t launches);

int64_t backlog_read(const char *journal_path);
