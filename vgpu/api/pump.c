#include "vgpu/api/pump.h"

#include "vgpu/api/lock.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

// The pump acts only once the program has left its work alone for some ticks, which keeps a busy
// program repeatable. A queued host function is a strong hint that someone waits; memory that the
// host could be watching is a weak one.
#define TICK_NANOSECONDS 10000000
#define TICKS_BEFORE_HOST_FUNCTION 2
#define TICKS_BEFORE_OTHER_WORK 20

// Nothing else runs while a host function does, for the same reason, unless it takes this long.
// After one has, the program is known to hold them up, and the wait is short.
#define PATIENCE_MILLISECONDS 200
#define SHORT_PATIENCE_MILLISECONDS 1

static struct pump {
    bool pumping, has_caller, impatient;
    uint64_t activity;
    unsigned waiting;     // threads that wait for the call to end
    cudaStream_t calling; // the stream whose host function is being called
    sem_t call_is_due;
} pump;

static _Thread_local bool is_caller;

// The program's signals are for its own threads.
static void start_thread(void *(*run)(void *))
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&all, *fault);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, run, NULL) != 0) {
        report_refusal("the host has no room for a thread that the virtual GPU needs");
        abort();
    }
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool is_due(uint64_t idle_ticks)
{
    return !pump.waiting &&
           ((idle_ticks >= TICKS_BEFORE_HOST_FUNCTION && scheduler_owes_host()) ||
            (idle_ticks >= TICKS_BEFORE_OTHER_WORK && memory_is_shared_with_host()));
}

static void *run_pump(void *unused)
{
    for (uint64_t seen = 0, idle_ticks = 0;;) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        lock_take();
        idle_ticks++;
        while (seen == pump.activity && is_due(idle_ticks) && scheduler_step())
            seen++;
        idle_ticks = seen == pump.activity ? idle_ticks : 0;
        seen = pump.activity;
        lock_release();
    }
    return unused;
}

// The folder has two links, and one more for each thread.
bool pump_program_has_one_thread(void)
{
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 &&
           threads.st_nlink == 3U + pump.pumping + pump.has_caller;
}

void pump_start(void)
{
    if (!pump.pumping)
        start_thread(run_pump);
    pump.pumping = true;
}

void pump_note_activity(void)
{
    pump.activity++;
}

static void *run_caller(void *unused)
{
    is_caller = true;
    for (;;) {
        if (sem_wait(&pump.call_is_due) != 0)
            continue;
        lock_take();
        const struct work work = *pump.calling->first;
        cudaError_t status = api_error_of(work.device);
        current_device = work.device;
        lock_release();
        if (work.host.callback)
            work.host.callback(work.host.stream, status, work.host.argument);
        else if (status == cudaSuccess)
            work.host.function(work.host.argument);
        lock_take();
        scheduler_finish(pump.calling);
        pump.calling = NULL;
        lock_notify();
        lock_release();
    }
    return unused;
}

void pump_call_host(cudaStream_t stream)
{
    if (!pump.has_caller) {
        sem_init(&pump.call_is_due, 0, 0);
        start_thread(run_caller);
    }
    pump.has_caller = true;
    pump.calling = stream;
    sem_post(&pump.call_is_due);
    pump.waiting++;
    if (!lock_wait(pump.impatient ? SHORT_PATIENCE_MILLISECONDS : PATIENCE_MILLISECONDS))
        pump.impatient = true;
    pump.waiting--;
}

bool pump_is_calling(void)
{
    return pump.calling;
}

bool pump_is_in_host_function(void)
{
    return is_caller;
}

void pump_after_fork(void)
{
    pump = (struct pump){0};
}
