#include "vgpu/device/strikes.h"

#include "vgpu/device/device.h"
#include "vgpu/device/memory.h"

// A flip hits one of this many results, from the first of a thread on.
#define MAX_RESULTS_PASSED 1024

_Thread_local struct strikes *offered_strikes;

static struct strikes *of_work;
static bool is_working;

static struct strike *find(enum fault_action action)
{
    struct strikes *strikes = is_working ? of_work : offered_strikes;
    return strikes && strikes->of[action].fault ? &strikes->of[action] : NULL;
}

bool strikes_land(enum fault_action action, struct strike *strike)
{
    struct strike *found = find(action);
    if (!found)
        return false;
    *strike = *found;
    found->fault = NULL;
    strike->landed(strike->fault);
    return true;
}

enum fill strikes_fill(void)
{
    const struct strike *strike = find(FAULT_FILL);
    if (!strike)
        return device.environment.fill;
    strike->landed(strike->fault);
    return (enum fill)strike->fault->value;
}

static void flip_memory(void)
{
    struct strike *due = find(FAULT_FLIP_MEMORY), strike;
    if (!due)
        return;
    struct random random = {due->lot};
    const struct allocation *victim = memory_draw(&random);
    if (victim && strikes_land(FAULT_FLIP_MEMORY, &strike))
        victim->host[random_next(&random) % victim->size] ^= 1U << random_below(&random, 8);
}

void strikes_begin_work(struct strikes *strikes)
{
    is_working = true;
    of_work = strikes;
    device.fill = strikes_fill();
    flip_memory();
}

void strikes_end_work(void)
{
    is_working = false;
}

bool strikes_may_flip(const char *kernel)
{
    for (uint32_t i = 0; i < device.environment.fault_count; i++) {
        const struct fault *fault = &device.environment.faults[i];
        if (fault->action == FAULT_FLIP_RESULT && (!fault->of_kernel || fault_names(fault, kernel)))
            return true;
    }
    return false;
}

static bool is_drawn(const struct thread *thread, struct random random)
{
    const struct launch *launch = thread->block->launch;
    for (int axis = 0; axis < 3; axis++)
        if (thread->block->index[axis] != random_below(&random, launch->grid_size[axis]) ||
            thread->index[axis] != random_below(&random, launch->block_size[axis]))
            return false;
    return true;
}

// How many results a launch will have is not known, so a count may outlast it. Without a seed the
// first result of the thread is hit, which cannot miss.
uint64_t strikes_flip_result(struct thread *thread, uint32_t width)
{
    struct strike *due = find(FAULT_FLIP_RESULT), strike;
    if (!due)
        return 0;
    struct random random = {~due->lot};
    uint32_t bit = random_below(&random, width);
    if (!of_work->results_left && is_drawn(thread, (struct random){due->lot}))
        of_work->results_left =
            due->fault->seed ? random_magnitude(&random, MAX_RESULTS_PASSED) : 1;
    return of_work->results_left && --of_work->results_left == 0 &&
                   strikes_land(FAULT_FLIP_RESULT, &strike)
               ? UINT64_C(1) << bit
               : 0;
}
