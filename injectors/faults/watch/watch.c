#include "injectors/faults/watch/watch.h"

#include "core/features.h"
#include "core/text.h"
#include "core/venue.h"
#include "injectors/faults/watch/loans.h"
#include "injectors/faults/watch/overhear.h"
#include "injectors/faults/watch/symptoms.h"
#include "injectors/faults/watch/telling.h"
#include "injectors/faults/watch/watchdog.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Held from a launch until its fault is told. Another thread that meets the error waits here, and
// cannot end the process before that.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_failed; // after which all errors are echoes
static uint64_t launches;

static struct stub *_Atomic last_stub; // tells which library the program uses
static _Atomic pid_t starter;          // the process that made the first call
static atomic_int captures;            // of streams into graphs, under way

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

static void await_launch(const struct invocation *launch)
{
    struct overhearing overhearing = overhear_begin();
    watchdog_arm(launch->kernel, &overhearing);
    int status = invocation_call_other(launch, "cudaStreamSynchronize", "cuStreamSynchronize",
                                       invocation_stream(launch), 0, 0);
    watchdog_disarm();
    char *printed = overhear_end(&overhearing);
    if (status && status != CODE_SHUTTING_DOWN)
        fail_device(status, launch->kernel, printed);
    free(printed);
}

static void note_failed_launch(const struct invocation *launch, int status)
{
    const char *obstacle = symptom_of_obstacle(status);
    if (obstacle)
        tell_refusal("the kernel %s cannot run on this device: %s", launch->kernel ?: "", obstacle);
    else if (symptom_is_sticky(status))
        fail_device(status, NULL, "");
    else if (symptom_is_rejection(status) && !has_failed)
        tell_finding(symptom_of_rejection(status, launch->kernel));
}

static int launch_and_wait(const struct invocation *invocation)
{
    struct invocation launch = *invocation;
    launch.kernel = NULL;
    pthread_mutex_lock(&lock);
    if (invocation_has(&launch, ROLE_LAUNCHES))
        invocation_name_kernel(&launch);
    int status = invocation_call_below(&launch);
    if (status) {
        note_failed_launch(&launch, status);
    } else if (!captures) { // A wait would spoil any capture.
        const char *name = launch.kernel ?: "(unnamed)";
        launches++;
        tell_launch(name, feature_of_count(name, 0, invocation_grid_width(&launch)));
        await_launch(&launch);
    }
    pthread_mutex_unlock(&lock);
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

// A capture that was spoilt ends too, with this error.
#define CODE_CAPTURE_INVALIDATED 901

static void follow_captures(const char *name, int status)
{
    if (!status && strstr(name, "StreamBeginCapture"))
        captures++;
    if ((!status || status == CODE_CAPTURE_INVALIDATED) && strstr(name, "StreamEndCapture"))
        captures--;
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
    int status = invocation_call_below(invocation);
    follow_captures(invocation->stub->call->name, status);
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
    if (starter == getpid() && !captures)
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
