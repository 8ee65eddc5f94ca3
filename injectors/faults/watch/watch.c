#include "injectors/faults/watch/watch.h"

#include "core/features.h"
#include "core/text.h"
#include "core/venue.h"
#include "injectors/faults/watch/captures.h"
#include "injectors/faults/watch/loans.h"
#include "injectors/faults/watch/overhear.h"
#include "injectors/faults/watch/symptoms.h"
#include "injectors/faults/watch/telling.h"
#include "injectors/faults/watch/watchdog.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define UNNAMED "(unnamed)"

// Held from a launch until its fault is told. Another thread that meets the error waits here, and
// cannot end the process before that.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_failed; // after which all errors are echoes
static uint64_t launches;

static struct stub *_Atomic last_stub; // tells which library the program uses
static _Atomic pid_t starter;          // the process that made the first call

bool watch_is_on(void)
{
    static _Atomic enum venue venue = VENUE_COUNT;
    if (venue == VENUE_COUNT)
        venue = venue_of_process();
    return venue != VENUE_VIRTUAL;
}

// The loader may have been led to another library than the one that the command examined.
static void check_library(const struct stub *stub)
{
    static const char *_Atomic checked[2];
    if (atomic_exchange(&checked[call_is_of_driver(stub->call)], stub->library) == stub->library)
        return;
    void *library = dlopen(stub->library, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || venue_library_is_virtual(library) == (venue_of_process() == VENUE_REHEARSAL))
        return;
    tell_refusal("the %s of this process is not the one for %s; see LD_PRELOAD and its rpath",
                 stub->library, venue_words(venue_of_process()));
    _Exit(EXIT_UNSUPPORTED);
}

static void fail_device(int status, const char *kernel, const char *printed)
{
    if (!has_failed)
        tell_finding(symptom_of_fault(status, kernel, printed));
    has_failed = true;
}

static int await_launch(const struct invocation *launch, struct overhearing *overhearing)
{
    watchdog_arm(launch->kernel, overhearing);
    int status = captures_wait_beside(launch);
    watchdog_disarm();
    return status;
}

// A program that does not ask would go on without the kernel, so no status passes in silence.
static void note_failed_launch(const struct invocation *launch, int status, const char *printed)
{
    if (has_failed || status == CODE_SHUTTING_DOWN || captures_explain(status))
        return;
    if (symptom_is_sticky(status))
        fail_device(status, launch->kernel, printed);
    else if (symptom_is_rejection(status))
        tell_finding(symptom_of_rejection(status, launch->kernel));
    else
        tell_refusal("the kernel %s cannot run on this device: %s (CUDA error %d)",
                     launch->kernel ?: UNNAMED, symptom_of_obstacle(status), status);
}

// The launch itself may block and print, as may another thread's wait. The watchdog leaves it out,
// since the driver compiles there.
static int launch_and_wait(const struct invocation *invocation)
{
    struct invocation launch = *invocation;
    launch.kernel = NULL;
    pthread_mutex_lock(&lock);
    if (invocation_has(&launch, ROLE_LAUNCHES))
        invocation_name_kernel(&launch);
    struct overhearing overhearing = overhear_begin();
    int status = invocation_call_below(&launch), ending = 0;
    if (!status && !captures_hold(&launch)) {
        const char *name = launch.kernel ?: UNNAMED;
        launches++;
        tell_launch(name, feature_of_count(name, 0, invocation_grid_width(&launch)));
        ending = await_launch(&launch, &overhearing);
    }
    char *printed = overhear_end(&overhearing);
    if (status)
        note_failed_launch(&launch, status, printed);
    else if (ending && ending != CODE_SHUTTING_DOWN)
        fail_device(ending, launch.kernel, printed);
    pthread_mutex_unlock(&lock);
    free(printed);
    free(launch.kernel);
    return status;
}

static void note_status(int status)
{
    if (!symptom_is_sticky(status))
        return;
    pthread_mutex_lock(&lock);
    fail_device(status, NULL, "");
    pthread_mutex_unlock(&lock);
}

static int call_and_follow_captures(const struct invocation *invocation)
{
    bool begins = captures_begin_with(invocation);
    if (begins)
        pthread_mutex_lock(&lock);
    int status = invocation_call_below(invocation);
    captures_note(invocation, status);
    if (begins)
        pthread_mutex_unlock(&lock);
    return status;
}

int watch_pass_on(const struct invocation *invocation)
{
    check_library(invocation->stub);
    if (!invocation_has(invocation, ROLE_REPORTS)) {
        last_stub = invocation->stub;
        starter = starter ?: getpid();
    }
    if (invocation_has(invocation, ROLE_LAUNCHES | ROLE_LAUNCHES_GRAPH))
        return launch_and_wait(invocation);
    int status = call_and_follow_captures(invocation);
    if (!status)
        loans_note(invocation);
    note_status(status);
    return status;
}

// The driver compiles a kernel when it is first launched. To ask earlier would start CUDA.
static bool prepare(struct error *error)
{
    (void)error;
    return true;
}

static void set_step_budget(uint64_t steps)
{
    (void)steps;
}

static void begin_input(const struct environment *environment)
{
    (void)environment;
    if (starter && starter != getpid())
        tell_refusal("CUDA does not survive a fork, and the target calls it from a static "
                     "constructor; move that call, or fuzz a library with --engine libfuzzer");
}

static void drain(void)
{
    if (starter == getpid() && !captures_may_be_open())
        note_status(invocation_call_other(&(struct invocation){.stub = last_stub},
                                          "cudaDeviceSynchronize", "cuCtxSynchronize", 0, 0, 0));
}

static uint64_t launch_count(void)
{
    return launches;
}

static void set_device_count(unsigned count)
{
    uint64_t present = 1;
    text_to_number(getenv(DEVICES_VARIABLE) ?: "", &present);
    if (count > present)
        tell_refusal("the target needs %u GPUs, and has %u", count, (unsigned)present);
}

static bool ready_for_fork(void)
{
    return false;
}

EXPORTED const struct control quench_watch_1 = {
    .prepare = prepare,
    .listen = tell_listener,
    .set_step_budget = set_step_budget,
    .begin_input = begin_input,
    .drain = drain,
    .launch_count = launch_count,
    .loan_count = loans_count,
    .set_device_count = set_device_count,
    .ready_for_fork = ready_for_fork,
};

// After the program's own destructors, which may still give things back.
__attribute__((destructor)) static void unload(void)
{
    if (starter == getpid())
        tell_end(loans_count());
}
