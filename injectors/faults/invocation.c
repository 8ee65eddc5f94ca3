#include "injectors/faults/invocation.h"

#include "core/signature.h"
#include "core/text.h"
#include "injectors/faults/lookup.h"
#include "injectors/faults/watch/watch.h"

#include <cuda.h>
#include <driver_types.h>
#include <stdlib.h>
#include <string.h>

_Thread_local unsigned layer_depth;

bool invocation_is(const struct invocation *invocation, const char *runtime_name,
                   const char *driver_name)
{
    const char *name = invocation->stub->call->name;
    return strcmp(name, runtime_name) == 0 || strcmp(name, driver_name) == 0;
}

struct stack {
    uint64_t words[WORD_COUNT - REGISTER_WORDS];
};

static int call_below(stub_function *function, const uint64_t *words, const double *reals)
{
    struct stack stack;
    memcpy(&stack, words + REGISTER_WORDS, sizeof stack);
    int (*whole)(STUB_PARAMETERS, struct stack) = (__typeof__(whole))(void *)function;
    layer_depth++;
    int status = whole(words[0], words[1], words[2], words[3], words[4], words[5], reals[0],
                       reals[1], stack);
    layer_depth--;
    return status;
}

int invocation_call_below(const struct invocation *invocation)
{
    return call_below(invocation->stub->next, invocation->words, invocation->reals);
}

int invocation_pass_on(const struct invocation *invocation)
{
    return watch_is_on() ? watch_pass_on(invocation) : invocation_call_below(invocation);
}

bool invocation_is_per_thread(const struct invocation *invocation)
{
    return strstr(invocation->stub->symbol, "_pt");
}

int invocation_call_other(const struct invocation *invocation, const char *runtime_name,
                          const char *driver_name, uint64_t first, uint64_t second, uint64_t third)
{
    const char *name = call_is_of_driver(invocation->stub->call) ? driver_name : runtime_name;
    char *twin = text_format("%s_ptsz", name);
    struct stub *other = stub_find(twin, invocation->stub->library);
    free(twin);
    if (!other || !invocation_is_per_thread(invocation))
        other = stub_find(name, invocation->stub->library);
    if (!other || !stub_connect(other))
        return CODE_NOT_SUPPORTED;
    return call_below(other->next, (uint64_t[WORD_COUNT]){first, second, third}, invocation->reals);
}

static bool has_configuration(const struct invocation *invocation)
{
    return invocation_is(invocation, "cudaLaunchKernelExC", "cuLaunchKernelEx");
}

uint64_t invocation_stream(const struct invocation *invocation)
{
    const struct call *call = invocation->stub->call;
    const void *configuration = (void *)invocation->words[0];
    if (!has_configuration(invocation) || !configuration)
        return call->stream_word == NO_WORD ? 0 : invocation->words[call->stream_word];
    return (uintptr_t)(call_is_of_driver(call)
                           ? ((const CUlaunchConfig *)configuration)->hStream
                           : ((const cudaLaunchConfig_t *)configuration)->stream);
}

// Both configurations start with it, and in both other forms it follows the function.
uint32_t invocation_grid_width(const struct invocation *invocation)
{
    if (!invocation_has(invocation, ROLE_LAUNCHES))
        return 0;
    return has_configuration(invocation) ? *(const uint32_t *)invocation->words[0]
                                         : (uint32_t)invocation->words[1];
}

// The driver launches a CUkernel as well as a CUfunction.
void invocation_name_kernel(struct invocation *invocation)
{
    static const char *const driver_names[] = {"cuFuncGetName", "cuKernelGetName"};
    const char *name = NULL;
    uint64_t function = invocation->words[has_configuration(invocation)];
    for (int i = 0; i <= call_is_of_driver(invocation->stub->call) && !invocation->kernel; i++)
        if (!invocation_call_other(invocation, "cudaFuncGetName", driver_names[i], (uintptr_t)&name,
                                   function, 0) &&
            name)
            invocation->kernel = signature_function_name(name);
}
