#include "core/interrupt.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t pending;

static void mark(int number)
{
    pending = number;
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = mark, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
    // Under nohup a hang-up is meant to pass unnoticed.
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

int interrupt_pending(void)
{
    return pending;
}

int interrupt_take(void)
{
    int number = pending;
    pending = 0;
    return number;
}

void interrupt_await(void)
{
    for (int tenth = 0; !pending && tenth < 20; tenth++)
        usleep(100000);
}

void interrupt_deliver(void)
{
    if (!pending)
        return;
    fflush(NULL);
    signal(pending, SIG_DFL);
    raise(pending);
}
