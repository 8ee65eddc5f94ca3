#include "vgpu/driver/contexts.h"

#include "core/memory.h"
#include "vgpu/driver/possessions.h"

#include <stdlib.h>

#define STACK_DEPTH 256
#define API_VERSION 3020

// A handle is a number that is never used again, so a stale one is always noticed.
struct context {
    struct context *next;
    CUcontext handle;
    CUdevice device;
    unsigned flags;
    bool primary; // then it stays in the list for good
    unsigned retains;
    bool serves_runtime;
};

static struct context *contexts;
static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local size_t depth;

static struct context **link_to(CUcontext handle)
{
    struct context **link = &contexts;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

// Runs `work` under the lock, with `context` standing for the handle.
#define WITH_CONTEXT(handle, work) \
    API_QUERY((context = *link_to(handle)) ? (work) : INVALID_CONTEXT)
#define WITH_PRIMARY(index, work) API_QUERY(WITH_DEVICE(index, (context = primary_of(index), work)))

static struct context *add(CUdevice index, unsigned flags, bool primary)
{
    static uintptr_t count;
    struct context context = {contexts, (CUcontext)++count, index, flags, .primary = primary};
    return contexts = memory_copy(&context, sizeof context);
}

static struct context *primary_of(CUdevice index)
{
    for (struct context *context = contexts; context; context = context->next)
        if (context->primary && context->device == index)
            return context;
    return add(index, 0, true);
}

static bool is_active(const struct context *context)
{
    return !context->primary || context->retains || context->serves_runtime;
}

CUcontext context_primary(CUdevice index)
{
    api_enter();
    CUcontext handle = primary_of(index)->handle;
    api_leave(cudaSuccess);
    return handle;
}

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static void replace_top(CUcontext handle)
{
    depth = MAX(depth, 1);
    stack[depth - 1] = handle;
}

void context_follow_runtime(bool chosen)
{
    api_enter();
    struct context *primary = primary_of(current_device);
    if (chosen || !depth)
        replace_top(primary->handle);
    primary->serves_runtime |= context_current() == primary->handle;
    api_leave(cudaSuccess);
}

cudaError_t context_device(CUcontext handle, CUdevice *index)
{
    struct context *context;
    return WITH_CONTEXT(handle, API_RESULT(index, context->device));
}

cudaError_t context_activate(void)
{
    if (!depth)
        return INVALID_CONTEXT;
    api_enter();
    const struct context *context = *link_to(context_current());
    bool active = context && is_active(context);
    if (active)
        current_device = context->device;
    return api_leave(active ? cudaSuccess : cudaErrorContextIsDestroyed);
}

// The runtime's next call goes to the device of whichever context is current by then.
static cudaError_t stack_changed(void)
{
    context_activate();
    return cudaSuccess;
}

static bool has_created_context(CUdevice index)
{
    for (const struct context *context = contexts; context; context = context->next)
        if (context->device == index && !context->primary)
            return true;
    return false;
}

// Checks the work that is left, and releases what the context owns. The device is reset if it has
// failed, or if that is asked for and would take nothing from a created context.
static cudaError_t wind_up(CUcontext handle, CUdevice index, bool reset)
{
    int before = current_device;
    current_device = index;
    cudaDeviceSynchronize();

    api_enter();
    reset = api_sticky_error() || (reset && !has_created_context(index));
    api_leave(cudaSuccess);
    possessions_release(handle);
    if (reset)
        cudaDeviceReset();
    current_device = before;
    return stack_changed();
}

static cudaError_t check_flags(unsigned flags)
{
    unsigned scheduling = flags & CU_CTX_SCHED_MASK;
    return flags > UINT8_MAX || scheduling & (scheduling - 1) ? cudaErrorInvalidValue : cudaSuccess;
}

static cudaError_t set_flags(struct context *context, unsigned flags)
{
    return check_flags(flags) ?: API_RESULT(&context->flags, flags);
}

static cudaError_t check_room(void)
{
    return depth < STACK_DEPTH ? cudaSuccess
                               : api_refuse("cuCtxPushCurrent, more than 256 contexts deep,");
}

static cudaError_t create(CUcontext *handle, unsigned flags, CUdevice index)
{
    TRY(WITH_DEVICE(index, check_flags(flags)));
    TRY(check_room());
    TRY(API_QUERY(API_RESULT(handle, add(index, flags, false)->handle)));
    stack[depth++] = *handle;
    return stack_changed();
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice index)
{
    return DRIVER_QUERY(create(handle, flags, index));
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count,
                        unsigned flags, CUdevice index)
{
    return affinities && count ? driver_refuse("cuCtxCreate with an execution affinity")
                               : cuCtxCreate_v2(handle, flags, index);
}

CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice index)
{
    CUctxCreateParams given = parameters ? *parameters : (CUctxCreateParams){0};
    return given.cigParams ? driver_refuse("cuCtxCreate for graphics")
                           : cuCtxCreate_v3(handle, given.execAffinityParams,
                                            given.numExecAffinityParams, flags, index);
}

static cudaError_t take_out(struct context *context, CUdevice *index)
{
    if (context->primary)
        return INVALID_CONTEXT;
    *index = context->device;
    *link_to(context->handle) = context->next;
    depth -= context_current() == context->handle;
    free(context);
    return cudaSuccess;
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    struct context *context;
    CUdevice index = 0;
    return DRIVER_QUERY(!handle ? cudaErrorInvalidValue
                                : WITH_CONTEXT(handle, take_out(context, &index))
                                      ?: wind_up(handle, index, false));
}

static cudaError_t push(CUcontext handle)
{
    CUdevice index;
    TRY(handle ? context_device(handle, &index) : cudaErrorInvalidValue);
    TRY(check_room());
    stack[depth++] = handle;
    return stack_changed();
}

static cudaError_t pop(CUcontext *handle)
{
    if (handle)
        *handle = context_current();
    if (!depth)
        return INVALID_CONTEXT;
    depth--;
    return stack_changed();
}

static cudaError_t set_current(CUcontext handle)
{
    CUdevice index;
    if (!handle)
        return depth ? pop(NULL) : cudaSuccess;
    return context_device(handle, &index) ?: (replace_top(handle), stack_changed());
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    return DRIVER_QUERY(push(handle));
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    return DRIVER_QUERY(pop(handle));
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    return DRIVER_QUERY(set_current(handle));
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    return DRIVER_QUERY(API_RESULT(handle, context_current()));
}

CUresult cuCtxGetDevice_v2(CUdevice *index, CUcontext handle)
{
    return DRIVER_QUERY(context_device(handle ?: context_current(), index));
}

CUresult cuCtxGetDevice(CUdevice *index)
{
    return cuCtxGetDevice_v2(index, NULL);
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    struct context *context;
    return DRIVER_QUERY(
        WITH_CONTEXT(handle ?: context_current(), API_RESULT(id, (uintptr_t)context->handle)));
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version)
{
    CUdevice index;
    return DRIVER_QUERY(context_device(handle ?: context_current(), &index)
                            ?: API_RESULT(version, API_VERSION));
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    struct context *context;
    return DRIVER_CALL(WITH_CONTEXT(context_current(), API_RESULT(flags, context->flags)));
}

CUresult cuCtxSetFlags(unsigned flags)
{
    struct context *context;
    return DRIVER_CALL(WITH_CONTEXT(context_current(), set_flags(context, flags)));
}

static cudaError_t synchronize(CUcontext handle)
{
    TRY(push(handle));
    cudaError_t status = cudaDeviceSynchronize();
    pop(NULL);
    return status;
}

CUresult cuCtxSynchronize(void)
{
    return DRIVER_CALL(cudaDeviceSynchronize());
}

CUresult cuCtxSynchronize_v2(CUcontext handle)
{
    return handle ? DRIVER_QUERY(synchronize(handle)) : cuCtxSynchronize();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice index)
{
    struct context *context;
    return DRIVER_QUERY(
        WITH_PRIMARY(index, API_RESULT(handle, (context->retains++, context->handle))));
}

static cudaError_t release(struct context *context, bool *ended)
{
    if (!context->retains)
        return INVALID_CONTEXT;
    context->retains--;
    *ended = !is_active(context);
    return cudaSuccess;
}

// A thread that has not come through here may be using the runtime, so this does not reset.
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice index)
{
    struct context *context;
    bool ended = false;
    return DRIVER_QUERY(WITH_PRIMARY(index, release(context, &ended))
                            ?: ended ? wind_up(context_primary(index), index, false)
                                     : cudaSuccess);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice index)
{
    return DRIVER_QUERY(WITH_DEVICE(index, wind_up(context_primary(index), index, true)));
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice index, unsigned flags)
{
    struct context *context;
    return DRIVER_QUERY(WITH_PRIMARY(index, set_flags(context, flags)));
}

static cudaError_t get_state(const struct context *context, unsigned *flags, int *active)
{
    TRY(API_RESULT(flags, context->flags));
    return API_RESULT(active, is_active(context));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice index, unsigned *flags, int *active)
{
    struct context *context;
    return DRIVER_QUERY(WITH_PRIMARY(index, get_state(context, flags, active)));
}

DEFINE_ALIAS(cuCtxDestroy, cuCtxDestroy_v2)
DEFINE_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2)
DEFINE_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2)
DEFINE_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)
DEFINE_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
DEFINE_ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2)
