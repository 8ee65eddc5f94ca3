#include "injectors/faults/sticky.h"

#include "core/memory.h"

#include <stdlib.h>

static const int codes[STICKY_COUNT] = {[STICKY_ASSERT] = CODE_ASSERT,
                                        [STICKY_ILLEGAL_ADDRESS] = CODE_ILLEGAL_ADDRESS,
                                        [STICKY_ECC] = CODE_ECC,
                                        [STICKY_LOST] = CODE_UNKNOWN};

static atomic_int code; // 0 if all is well
static atomic_bool has_surfaced, work_has_ended;
static _Atomic uint64_t calls_left; // until it surfaces; 0 if it waits for a call that waits

void sticky_inject(const struct fault *fault)
{
    if (code)
        return;
    calls_left = fault->late;
    code = codes[fault->value];
}

int sticky_follow(const struct invocation *invocation)
{
    if (!code || invocation_has(invocation, ROLE_SURVIVES))
        return 0;
    if (invocation_has(invocation, ROLE_RESETS) && code != codes[STICKY_LOST]) {
        sticky_restart();
        return 0;
    }
    if (calls_left ? --calls_left == 0
                   : invocation_waits(invocation) || invocation_has(invocation, ROLE_ASKS))
        has_surfaced = true;
    return has_surfaced ? code : 0;
}

void sticky_restart(void)
{
    code = 0;
    has_surfaced = work_has_ended = false;
}

void sticky_end_work(const struct invocation *invocation)
{
    if (!work_has_ended &&
        !invocation_call_other(invocation, "cudaDeviceSynchronize", "cuCtxSynchronize", 0, 0, 0))
        work_has_ended = true;
}

struct callback {
    void (*function)(void *stream, int status, void *argument);
    void *argument;
};

static void call_with_error(void *stream, int status, void *own)
{
    struct callback callback = *(struct callback *)own;
    free(own);
    has_surfaced = code != 0;
    callback.function(stream, status ? status : code, callback.argument);
}

// CUDA tells a stream's callback of an error before it, and never calls a host function.
int sticky_queue_callback(struct invocation *invocation)
{
    uint64_t *words = invocation->words;
    if (!code || calls_left || !words[1])
        return invocation_pass_on(invocation);
    if (invocation_is(invocation, "cudaLaunchHostFunc", "cuLaunchHostFunc"))
        return 0;
    struct callback callback = {(void (*)(void *, int, void *))words[1], (void *)words[2]};
    void *own = memory_copy(&callback, sizeof callback);
    words[1] = (uintptr_t)call_with_error;
    words[2] = (uintptr_t)own;
    int status = invocation_pass_on(invocation);
    if (status)
        free(own);
    return status;
}
