#include "injectors/faults/watch/watchdog.h"

#include "core/text.h"
#include "core/venue.h"
#include "injectors/faults/watch/symptoms.h"
#include "injectors/faults/watch/telling.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// Time is counted in naps, so that a job which was suspended is not taken for hung.
#define NAP_MILLISECONDS 50

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *kernel;
    struct overhearing *overhearing; // NULL between launches
    uint64_t naps;
} awaited;
static uint64_t limit; // in milliseconds

// The lock is never given up, so a kernel that ends just now takes its thread no further.
static _Noreturn void *keep_watch(void *unused)
{
    (void)unused;
    for (;; usleep(NAP_MILLISECONDS * 1000)) {
        pthread_mutex_lock(&lock);
        if (awaited.overhearing && awaited.naps++ * NAP_MILLISECONDS >= limit) {
            free(overhear_end(awaited.overhearing));
            tell_finding(symptom_of_hang(awaited.kernel, (double)limit / 1000));
            kill(getpid(), SIGKILL);
        }
        pthread_mutex_unlock(&lock);
    }
}

// Signals are for the program's own threads.
static void start(void)
{
    sigset_t all, before;
    pthread_t thread;
    if (!text_to_number(getenv(WATCHDOG_VARIABLE) ?: "", &limit))
        return;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, keep_watch, NULL) == 0)
        pthread_detach(thread);
    else
        tell_refusal("the thread of the watchdog cannot be started");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void watchdog_arm(const char *kernel, struct overhearing *overhearing)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start);
    pthread_mutex_lock(&lock);
    awaited = (__typeof__(awaited)){kernel, overhearing, 0};
    pthread_mutex_unlock(&lock);
}

void watchdog_disarm(void)
{
    watchdog_arm(NULL, NULL);
}
