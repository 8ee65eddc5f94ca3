#include "injectors/faults/plan.h"

#include "core/memory.h"
#include "injectors/faults/budget.h"
#include "injectors/faults/polling.h"
#include "injectors/faults/records.h"
#include "injectors/faults/sticky.h"
#include "injectors/faults/watch/watch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define TAKES_MEMORY (ROLE_TAKES_DEVICE_MEMORY | ROLE_TAKES_PINNED_MEMORY)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t started = PTHREAD_ONCE_INIT;
static atomic_bool active;
static atomic_uint input_number;
static void (*listener)(unsigned index);
static bool tracing;

static struct environment environment;
static bool names_kernels, limits_memory;
static uint64_t *occurrences; // for each of `calls`

static struct progress {
    struct fault_counter counter;
    json_t *call; // the record of where it was last due, until it is told
    bool is_told;
} progress[MAX_FAULTS];

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void begin_input(const struct environment *given)
{
    take_lock();
    input_number++;
    if (listener)
        polling_watch();
    active = given->fault_count || tracing;
    if (active) {
        environment = *given;
        names_kernels = tracing || !listener;
        limits_memory = false;
        for (uint32_t i = 0; i < environment.fault_count; i++) {
            const struct fault *fault = &environment.faults[i];
            names_kernels |= fault->of_kernel;
            limits_memory |= fault->action == FAULT_MEMORY || fault->action == FAULT_PINNED;
            json_decref(progress[i].call);
            progress[i] = (struct progress){0};
        }
        memset(occurrences, 0, call_count * sizeof *occurrences);
        budget_forget();
        slowness_restart();
        sticky_restart();
    }
    release_lock();
}

static void end_input(void)
{
    active = false;
    slowness_relent();
}

static void start(void)
{
    const char *words = getenv(INJECT_VARIABLE), *trace = getenv(TRACE_VARIABLE);
    struct environment given = {0};
    struct error error;
    tracing = trace && *trace;
    occurrences = memory_allocate(call_count, sizeof *occurrences);
    pthread_atfork(take_lock, release_lock, release_lock);
    if (listener)
        return;
    bool good = environment_inject(&given, words ? words : "", &error);
    for (uint32_t i = 0; good && i < given.fault_count; i++)
        good = calls_check_fault(&given.faults[i], &error);
    if (!good && !fail_within(&error, INJECT_VARIABLE))
        _Exit(error_report(&error));
    begin_input(&given);
}

static void listen(void (*fired)(unsigned index))
{
    listener = fired;
    pthread_once(&started, start);
    end_input();
}

EXPORTED const struct injector quench_injector_1 = {listen, begin_input, end_input};

// Not in a constructor, since those of the program's libraries come first and make calls.
bool plan_is_active(void)
{
    pthread_once(&started, start);
    return active;
}

int *plan_last_error(void)
{
    static _Thread_local int error;
    static _Thread_local unsigned of_input;
    if (of_input != input_number)
        error = 0;
    of_input = input_number;
    return &error;
}

static void tell(const struct fault *fault)
{
    unsigned index = (unsigned)(fault - environment.faults);
    struct progress *own = &progress[index];
    if (listener)
        listener(index);
    else if (!own->is_told)
        record_firing(fault, json_incref(own->call));
    own->is_told = true;
}

static void note_landing(const struct fault *fault)
{
    take_lock();
    tell(fault);
    release_lock();
}

// False if it has had no effect, or none yet.
static bool apply(const struct invocation *invocation, const struct fault *fault, uint64_t lot,
                  struct fate *fate)
{
    if (fault_level(fault) != LEVEL_CALL) {
        fate->strikes[fate->strike_count++] = (struct strike){fault, lot, note_landing};
        return false;
    }
    if (fault->action == FAULT_FAIL)
        fate->failure = call_code_for(invocation->stub->call, fault, lot);
    else if (fault->action == FAULT_MEMORY || fault->action == FAULT_PINNED)
        return (fate->failure = budget_exceeded(invocation, fault) ? CODE_OUT_OF_MEMORY : 0);
    else if (fault->action == FAULT_STICKY)
        sticky_inject(fault);
    else
        slowness_inject(invocation, fault);
    return true;
}

// A case may hold faults that no chip can be given. They never fire.
static bool is_occurrence(const struct invocation *invocation, const struct fault *fault)
{
    return (fault_level(fault) == LEVEL_CALL || !watch_is_on()) &&
           call_suits(invocation->stub->call, invocation->stub->roles, fault) &&
           (!fault->of_kernel || (invocation->kernel && fault_names(fault, invocation->kernel)));
}

// Each fault counts every call, but once a call has failed nothing more happens to it.
static void count_faults(const struct invocation *invocation, struct fate *fate)
{
    for (uint32_t i = 0; i < environment.fault_count; i++) {
        const struct fault *fault = &environment.faults[i];
        struct progress *own = &progress[i];
        if (!is_occurrence(invocation, fault) || !fault_is_due(fault, &own->counter) ||
            fate->failure)
            continue;
        if (!listener && !own->is_told && (!own->call || fault_level(fault) == LEVEL_CALL)) {
            json_decref(own->call);
            own->call = record_of_call(invocation);
        }
        if (apply(invocation, fault, fault_lot(fault, ~own->counter.occurrences), fate))
            tell(fault);
    }
}

void plan_decide(struct invocation *invocation, struct fate *fate)
{
    if (names_kernels && invocation_has(invocation, ROLE_LAUNCHES))
        invocation_name_kernel(invocation);
    take_lock();
    invocation->occurrence = ++occurrences[invocation->stub->call - calls];
    if (tracing)
        record_call(invocation);
    fate->strike_count = 0;
    fate->failure = sticky_follow(invocation);
    fate->is_sticky = fate->failure;
    count_faults(invocation, fate);
    fate->holdup = slowness_follow(invocation);
    if (limits_memory && invocation_has(invocation, ROLE_RELEASES))
        budget_note_release(invocation);
    release_lock();
}

static bool holds_from_now_on(uint32_t index)
{
    const struct fault *fault = &environment.faults[index];
    return fault->repeat == REPEAT_ALWAYS &&
           (fault->occurrence == 1 || progress[index].counter.has_fired);
}

void plan_note_success(const struct invocation *invocation)
{
    if (!limits_memory)
        return;
    take_lock();
    if (invocation_has(invocation, TAKES_MEMORY))
        budget_note_allocation(invocation);
    if (invocation_has(invocation, ROLE_RESETS))
        budget_forget();
    for (uint32_t i = 0; i < environment.fault_count; i++)
        if (environment.faults[i].action == FAULT_MEMORY && holds_from_now_on(i))
            budget_bound_answer(invocation, &environment.faults[i]);
    release_lock();
}
