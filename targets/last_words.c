#include "targets/last_words.h"

#include "core/memory.h"
#include "core/signals.h"
#include "targets/flight.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define FRAME_LIMIT 32

// The handler's own frame, and the C library's return from a signal.
#define HANDLER_FRAMES 2

static char program_path[PATH_MAX];

// The heap may be damaged, so nothing here allocates.
static void say(const char *format, ...)
{
    char line[PATH_MAX + 64];
    va_list list;
    va_start(list, format);
    vsnprintf(line, sizeof line, format, list);
    va_end(list);
    (void)!write(flight.output, line, strlen(line));
}

static void say_frame(int number, const char *address)
{
    Dl_info symbol;
    struct link_map *module;
    if (dladdr1(address, &symbol, (void **)&module, RTLD_DL_LINKMAP))
        say("    #%d %p (%s+0x%zx)\n", number, address,
            *module->l_name ? module->l_name : program_path, (uintptr_t)address - module->l_addr);
    else
        say("    #%d %p\n", number, address);
}

static void report_signal(int signal)
{
    void *frames[FRAME_LIMIT];
    if (flight.state->process != getpid())
        flight.state->child_crashed = true;
    say("\n" LAST_WORDS "%s\n", signal_name(signal));
    int count = backtrace(frames, FRAME_LIMIT);
    // All but the first are return addresses, which lie just past their calls.
    for (int i = HANDLER_FRAMES; i < count; i++)
        say_frame(i - HANDLER_FRAMES, (char *)frames[i] - (i > HANDLER_FRAMES));
    raise(signal);
}

void last_words_prepare(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};
    static char spare_stack[64 << 10];
    (void)!readlink("/proc/self/exe", program_path, sizeof program_path - 1);
    // The first call loads the unwinder.
    backtrace(&(void *){NULL}, 1);

    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction ours = {.sa_handler = report_signal,
                             .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND | SA_NODEFER)};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction present;
        if (sigaction(signals[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(signals[i], &ours, NULL);
    }
}
