// What a target's last words say about its death.
#pragma once

#include "core/channel.h"

// Sanitizer settings under which every crash prints a stack that host_crash_read understands.
// Symbols are looked up afterwards, once for each distinct stack, so that crashing is cheap.
#define HOST_CRASH_OPTIONS                                                       \
    "abort_on_error=1:symbolize=0:color=never:detect_leaks=0:handle_abort=1:"    \
    "handle_sigill=1:handle_sigtrap=1:disable_coredump=1:malloc_context_size=4:" \
    "max_allocation_size_mb=4096"

// Makes a finding of the first report in `output`: a failed assertion, or one by ASan, UBSan,
// libFuzzer or our harness. If there is none, the finding says only that the process ended, and
// this is false.
bool host_crash_read(const char *output, enum overrun overrun, struct finding *finding);

// The text of a line of source, to free(); NULL if it cannot be read.
char *host_crash_statement(const char *file, uint32_t line);
