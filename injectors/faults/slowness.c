#include "injectors/faults/slowness.h"

#include "core/memory.h"
#include "core/process.h"

#include <driver_types.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define NAP_MICROSECONDS 10000

// A stream or an event that is not done yet.
struct hold {
    uint64_t handle, until;
};

static struct hold *holds;
static size_t hold_count;
static uint64_t device_until;
static uint64_t event_delay; // for the event that the present call records
static atomic_bool relenting;

static uint64_t now(void)
{
    return (uint64_t)(monotonic_seconds() * 1e6);
}

static uint64_t extended(uint64_t until, uint64_t duration)
{
    return __builtin_add_overflow(MAX(until, now()), duration, &until) ? FAULT_FOREVER : until;
}

static uint64_t stream_of(const struct invocation *invocation)
{
    uint64_t stream = invocation_stream(invocation);
    if (stream ? stream == (uintptr_t)cudaStreamPerThread : invocation_is_per_thread(invocation))
        return pthread_self();
    return stream ? stream : (uintptr_t)cudaStreamLegacy;
}

// 0 for a call that takes none.
static uint64_t event_of(const struct invocation *invocation)
{
    int word = invocation->stub->call->event_word;
    return word == NO_WORD ? 0 : invocation->words[word];
}

// The handle 0 stands for all.
static uint64_t held_until(uint64_t handle)
{
    uint64_t until = 0;
    for (size_t i = 0; i < hold_count; i++)
        if (!handle || holds[i].handle == handle)
            until = MAX(until, holds[i].until);
    return until;
}

static void hold(uint64_t handle, uint64_t until)
{
    uint64_t time = now();
    for (size_t i = hold_count; i--;)
        if (holds[i].handle == handle || holds[i].until <= time)
            holds[i] = holds[--hold_count];
    if (until > time)
        *APPEND(holds, hold_count) = (struct hold){handle, until};
}

void slowness_inject(const struct invocation *invocation, const struct fault *fault)
{
    uint64_t stream = stream_of(invocation);
    if (fault->action == FAULT_SLOW_DEVICE)
        device_until = extended(device_until, fault->value);
    else if (fault->action == FAULT_SLOW_EVENT)
        event_delay = MAX(event_delay, fault->value);
    else
        hold(stream, extended(held_until(stream), fault->value));
}

// 0 if the call waits for the whole device.
static uint64_t awaited_by(const struct invocation *invocation)
{
    bool has_stream =
        invocation->stub->call->stream_word != NO_WORD || invocation_has(invocation, ROLE_COPIES);
    return has_stream ? stream_of(invocation) : event_of(invocation);
}

struct holdup slowness_follow(const struct invocation *invocation)
{
    struct holdup holdup = {.answer = device_until};
    if (!hold_count && !event_delay)
        return holdup;
    uint64_t stream = stream_of(invocation), event = event_of(invocation);
    if (invocation_has(invocation, ROLE_ASKS))
        holdup.not_ready = held_until(awaited_by(invocation)) > now();
    else if (invocation_waits(invocation))
        holdup.answer = MAX(holdup.answer, held_until(awaited_by(invocation)));
    else if (invocation_has(invocation, ROLE_CALLS_BACK))
        holdup.callback = held_until(stream);
    else if (invocation_has(invocation, ROLE_RECORDS))
        hold(event, extended(held_until(stream), event_delay));
    else if (invocation_is(invocation, "cudaStreamWaitEvent", "cuStreamWaitEvent") && event)
        hold(stream, MAX(held_until(stream), held_until(event)));
    else if (invocation_is(invocation, "cudaStreamDestroy", "cuStreamDestroy"))
        hold(stream, 0);
    else if (invocation_is(invocation, "cudaEventDestroy", "cuEventDestroy"))
        hold(event, 0);
    event_delay = 0;
    return holdup;
}

static void sleep_until(void *time)
{
    for (uint64_t until = (uintptr_t)time, present; !relenting && (present = now()) < until;)
        usleep((useconds_t)MIN(until - present, NAP_MICROSECONDS));
}

// A runtime may wait for its host functions at exit. This handler comes later, so it runs first.
static void relent_at_exit(void)
{
    (void)atexit(slowness_relent);
}

void slowness_serve(const struct invocation *invocation, struct holdup holdup)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (holdup.answer)
        sleep_until((void *)holdup.answer);
    if (!holdup.callback)
        return;
    invocation_call_other(invocation, "cudaLaunchHostFunc", "cuLaunchHostFunc",
                          invocation_stream(invocation), (uintptr_t)sleep_until, holdup.callback);
    pthread_once(&once, relent_at_exit);
}

void slowness_relent(void)
{
    relenting = true;
}

void slowness_restart(void)
{
    hold_count = device_until = 0;
    relenting = false;
}
