#include "core/signals.h"

#include "core/memory.h"

#include <signal.h>

#define NAMED(signal) [signal] = #signal

const char *signal_name(int signal)
{
    static const char *const names[] = {NAMED(SIGILL), NAMED(SIGTRAP), NAMED(SIGABRT),
                                        NAMED(SIGBUS), NAMED(SIGFPE),  NAMED(SIGSEGV),
                                        NAMED(SIGSYS)};
    return (size_t)signal < COUNT_OF(names) && names[signal] ? names[signal] : "a signal";
}
