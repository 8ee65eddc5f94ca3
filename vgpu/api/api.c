#include "vgpu/api/api.h"

#include "core/journal.h"
#include "core/text.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define PUMP_PERIOD_NANOSECONDS 20000000

// Recursive, since a program may exit from inside a call, and its handlers call again.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t call_count;
static bool usable, pumping, budget_is_fixed;
static struct error unusable;
static _Thread_local cudaError_t last_error;

cudaError_t api_sticky_error(void)
{
    static const cudaError_t errors[KIND_COUNT] = {
        [KIND_ASSERT] = cudaErrorAssert,
        [KIND_OUT_OF_BOUNDS] = cudaErrorIllegalAddress,
        [KIND_USE_AFTER_FREE] = cudaErrorIllegalAddress,
        [KIND_ILLEGAL_ADDRESS] = cudaErrorIllegalAddress,
        [KIND_MISALIGNED] = cudaErrorMisalignedAddress,
        [KIND_HANG] = cudaErrorLaunchTimeout,
    };
    if (!usable) {
        report_refusal(unusable.message);
        return cudaErrorInitializationError;
    }
    if (!device.failed)
        return cudaSuccess;
    return errors[device.failure] ? errors[device.failure] : cudaErrorLaunchFailure;
}

cudaError_t api_unless_failed(cudaError_t status)
{
    return api_sticky_error() ? api_sticky_error() : status;
}

cudaError_t api_enter(void)
{
    pthread_mutex_lock(&lock);
    call_count++;
    return usable ? api_sticky_error() : cudaErrorInitializationError;
}

cudaError_t api_leave(cudaError_t status)
{
    pthread_mutex_unlock(&lock);
    if (status != cudaSuccess && status != cudaErrorNotReady)
        last_error = status;
    return status;
}

cudaError_t cudaPeekAtLastError(void)
{
    return API_CALL(last_error);
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t status = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return status;
}

cudaError_t api_refuse(const char *function)
{
    char *what = text_format("the function %s is not supported", function);
    api_enter();
    report_refusal(what);
    free(what);
    return api_leave(cudaErrorNotSupported);
}

void api_wait(void)
{
    pthread_cond_wait(&changed, &lock);
}

void api_notify(void)
{
    pthread_cond_broadcast(&changed);
}

void api_call_unlocked(void (*function)(void *), void *argument)
{
    pthread_mutex_unlock(&lock);
    function(argument);
    pthread_mutex_lock(&lock);
}

// It acts only when the host has made no call for a while, which keeps a busy program repeatable.
static void *pump(void *unused)
{
    for (uint64_t seen = 0;;) {
        nanosleep(&(struct timespec){.tv_nsec = PUMP_PERIOD_NANOSECONDS}, NULL);
        pthread_mutex_lock(&lock);
        while (seen == call_count && scheduler_owes_host() && scheduler_step())
            continue;
        seen = call_count;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void api_start_pump(void)
{
    if (pumping)
        return;
    // The program's signals are for its own threads.
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pumping = pthread_create(&thread, NULL, pump, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pumping = false;
}

static bool read_setting(const char *name, uint64_t *value)
{
    const char *text = getenv(name);
    if (text && *text && !text_to_number(text, value))
        usable = fail(&unusable, "%s is \"%s\", which is not a number", name, text);
    return text && *text;
}

// Before the program's constructors, which register its kernels and may start a fork server.
__attribute__((constructor)) static void load(void)
{
    usable = memory_reserve(&unusable);
    budget_is_fixed = read_setting(STEP_BUDGET_VARIABLE, &device.step_budget);
    read_setting(SCHEDULE_VARIABLE, &device.environment.schedule_seed);
    device.random.state = device.environment.schedule_seed;
    device.preempt = device.environment.schedule_seed != 0;
    device.call_unlocked = api_call_unlocked;
    feedback_attach();
    pthread_atfork(NULL, NULL, after_fork);
    journal_append("loaded", json_pack("{si}", "version", JOURNAL_VERSION));
}

static bool prepare(struct error *error)
{
    api_enter();
    bool done = usable ? kernel_load_all(error) : fail_unsupported(error, "%s", unusable.message);
    api_leave(cudaSuccess);
    return done;
}

static void listen(const struct control_listener *listener)
{
    static struct control_listener kept;
    kept = *listener;
    report_listener = &kept;
}

static void set_step_budget(uint64_t steps)
{
    if (!budget_is_fixed)
        device.step_budget = steps;
}

static void begin_input(const struct environment *environment)
{
    api_enter();
    scheduler_restart();
    memory_restart();
    device.grid_number = 0;
    device.environment = *environment;
    device.random.state = environment->schedule_seed;
    device.nanoseconds = 0;
    device.failed = false;
    last_error = cudaSuccess;
    api_leave(cudaSuccess);
}

static void drain(void)
{
    api_enter();
    scheduler_drain();
    api_leave(cudaSuccess);
}

static uint64_t launch_count(void)
{
    return device.launch_count;
}

const struct control quench_control_1 = {prepare,     listen, set_step_budget,
                                         begin_input, drain,  launch_count};
