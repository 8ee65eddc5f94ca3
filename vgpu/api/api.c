#include "vgpu/api/api.h"

#include "core/journal.h"
#include "core/text.h"
#include "core/venue.h"
#include "vgpu/api/following.h"
#include "vgpu/api/lock.h"
#include "vgpu/api/nvtx.h"
#include "vgpu/api/pump.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/counts.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/leaks.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unrecorded.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/memory.h"
#include "vgpu/device/stale.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local cudaError_t last_error;
_Thread_local unsigned runtime_use;
_Thread_local int current_device;
_Thread_local bool default_stream_is_per_thread;

static bool usable, budget_is_fixed;
static struct error unusable;

cudaError_t api_error_of(int index)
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
    const struct gpu *gpu = &device.gpus[index];
    if (!gpu->failed)
        return cudaSuccess;
    return errors[gpu->failure] ? errors[gpu->failure] : cudaErrorLaunchFailure;
}

cudaError_t api_sticky_error(void)
{
    return api_error_of(current_device);
}

cudaError_t api_unless_failed(cudaError_t status)
{
    return api_sticky_error() ? api_sticky_error() : status;
}

cudaError_t api_enter(void)
{
    lock_take();
    return usable ? api_sticky_error() : cudaErrorInitializationError;
}

cudaError_t api_leave(cudaError_t status)
{
    lock_release();
    if (status != cudaSuccess && status != cudaErrorNotReady)
        last_error = status;
    return status;
}

cudaError_t cudaPeekAtLastError(void)
{
    return API_QUERY(api_unless_failed(last_error));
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

static void after_fork(void)
{
    lock_after_fork();
    pump_after_fork();
}

static bool read_setting(const char *name, uint64_t *value)
{
    const char *text = getenv(name);
    if (text && *text && !text_to_number(text, value))
        usable = fail(&unusable, "%s is \"%s\", which is not a number", name, text);
    return text && *text;
}

// The first is the default.
static unsigned read_choice(const char *name, const char *const *choices, unsigned count)
{
    const char *text = getenv(name);
    for (unsigned i = 0; i < count; i++)
        if (!text || !*text || strcmp(text, choices[i]) == 0)
            return i;
    usable = fail(&unusable, "%s is \"%s\", which is none of its choices", name, text);
    return 0;
}

static void count_devices(void)
{
    uint64_t count = 1;
    for (int i = 0; i < MAX_DEVICES; i++)
        device.gpus[i] = FRESH_GPU;
    read_setting(DEVICES_VARIABLE, &count);
    if (count >= 1 && count <= MAX_DEVICES)
        device.count = (int)count;
    else
        usable = fail(&unusable, DEVICES_VARIABLE " must be from 1 to %d", MAX_DEVICES);
}

static void read_checks(void)
{
    const char *list = getenv(CHECKS_VARIABLE);
    if (list && *list && !checks_parse(list, &device.checks, &unusable))
        usable = fail_within(&unusable, CHECKS_VARIABLE);
}

// The layer of faults fires them. Kernels and freed memory must be ready for that.
static void read_faults(void)
{
    const char *words = getenv(INJECT_VARIABLE);
    if (words && !environment_inject(&device.environment, words, &unusable))
        usable = fail_within(&unusable, INJECT_VARIABLE);
}

// A kernel that hangs is the watchdog's to end.
static void play_bare_device(void)
{
    report_is_bare = true;
    device.checks = CHECK_BIT(CHECK_BOUNDS);
    device.step_budget = UINT64_MAX;
}

// Before the program's constructors, which register its kernels and may start a fork server.
__attribute__((constructor)) static void load(void)
{
    usable = memory_reserve(&unusable);
    budget_is_fixed = read_setting(STEP_BUDGET_VARIABLE, &device.step_budget);
    read_setting(SCHEDULE_VARIABLE, &device.environment.schedule_seed);
    device.environment.fill = read_choice(FILL_VARIABLE, fill_names, FILL_COUNT);
    device.environment.fusing = read_choice(FUSING_VARIABLE, fusing_names, FUSING_COUNT);
    read_faults();
    count_devices();
    read_checks();
    device.random.state = device.environment.schedule_seed;
    device.preempt = schedule_shuffles(device.environment.schedule_seed);
    device.call_unlocked = lock_call_without;
    device.count_lone_kernels = scheduler_count_lone_kernels;
    if (venue_of_process() == VENUE_VIRTUAL)
        feedback_attach();
    else
        play_bare_device();
    nvtx_attach();
    pthread_atfork(NULL, NULL, after_fork);
    journal_append("loaded", json_pack("{si}", "version", JOURNAL_VERSION));
}

// After the program's own destructors, which may still give things back. A harness judges inputs,
// and has stopped listening by now.
__attribute__((destructor)) static void unload(void)
{
    if (report_listener)
        return;
    api_enter();
    unrecorded_close_devices(ALL_DEVICES);
    leaks_report(ALL_DEVICES, "at exit");
    api_leave(cudaSuccess);
}

static bool prepare(struct error *error)
{
    api_enter();
    counts_survey();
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
    stale_restart();
    device.grid_number = 0;
    device.environment = *environment;
    device.random.state = environment->schedule_seed;
    device.nanoseconds = 0;
    for (int i = 0; i < device.count; i++)
        device.gpus[i].failed = false;
    last_error = cudaSuccess;
    report_begin_input();
    kernel_refresh_all();
    api_leave(cudaSuccess);
}

static void set_checks(check_set checks)
{
    api_enter();
    check_set added = checks & ~device.checks;
    device.checks = checks;
    if (check_is_on(added, CHECK_UNINITIALIZED))
        unset_define_all();
    api_leave(cudaSuccess);
}

static void drain(void)
{
    api_enter();
    scheduler_drain();
    unrecorded_close_devices(ALL_DEVICES);
    api_leave(cudaSuccess);
}

static bool ready_for_fork(void)
{
    api_enter();
    scheduler_catch_up(ALL_DEVICES); // A drain would pass for a wait that the program has not made.
    bool ready = pump_program_has_one_thread() && !pump_is_calling();
    api_leave(cudaSuccess);
    return ready;
}

static uint64_t launch_count(void)
{
    return device.launch_count;
}

static void set_device_count(unsigned count)
{
    device.count = (int)count;
}

const struct control quench_control_1 = {
    .prepare = prepare,
    .listen = listen,
    .set_step_budget = set_step_budget,
    .begin_input = begin_input,
    .drain = drain,
    .launch_count = launch_count,
    .set_checks = set_checks,
    .loan_count = leaks_count,
    .set_device_count = set_device_count,
    .follow = following_set,
    .begin_event = following_begin_event,
    .ready_for_fork = ready_for_fork,
};
