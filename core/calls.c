#include "core/calls.h"

#include "core/memory.h"
#include "core/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define CODE(name, number)
#define CALL(name, stream, event, ...) {#name, stream, event, (const int[]){__VA_ARGS__}},
const struct call calls[] = {
#include "documented_calls.def"
};
const size_t call_count = COUNT_OF(calls);
#undef CODE
#undef CALL

#define CODE(name, number) {#name, number},
#define CALL(...)
static const struct code {
    const char *name;
    int number;
} codes[] = {
#include "documented_calls.def"
};

// The names follow "cuda" or "cu".
static const struct {
    enum call_role role;
    const char *names;
} role_patterns[] = {
    {ROLE_REPORTS, "@(GetLastError|PeekAtLastError|GetErrorName|GetErrorString)"},
    {ROLE_SURVIVES,
     "@(GetError*|*GetVersion|GetProcAddress|GetDriverEntryPoint*|GetExportTable|Init|"
     "[GS]etDevice|GetDeviceCount|DeviceGet?(Count)|Ctx*Current)"},
    {ROLE_RELEASES, "@(?(Mem)Free*|*Destroy*|*Unregister|*Unload|*Release|IpcCloseMemHandle)"},
    {ROLE_RESETS, "@(DeviceReset|DevicePrimaryCtxReset|CtxDestroy)"},
    {ROLE_WAITS, "*Synchronize"},
    {ROLE_ASKS, "@(Stream|Event)Query"},
    {ROLE_COPIES, "Memcpy*"},
    {ROLE_FILLS, "Memset*"},
    {ROLE_LAUNCHES, "Launch?(Cooperative)Kernel?(Ex|ExC)"},
    {ROLE_LAUNCHES_GRAPH, "GraphLaunch"},
    {ROLE_RECORDS, "EventRecord*"},
    {ROLE_CALLS_BACK, "@(LaunchHostFunc|StreamAddCallback)"},
    {ROLE_TAKES_DEVICE_MEMORY, "@(Malloc|MemAlloc)?(3D|Pitch|Managed|Async|FromPoolAsync)"},
    {ROLE_TAKES_PINNED_MEMORY, "@(MallocHost|MemAllocHost|?(Mem)HostAlloc)"},
};

#define TRANSFERS (ROLE_COPIES | ROLE_FILLS | ROLE_LAUNCHES_GRAPH)
#define WORK (TRANSFERS | ROLE_LAUNCHES)
#define KERNELS (ROLE_LAUNCHES | ROLE_LAUNCHES_GRAPH)

// A call needs one of these roles to suit an action. Any call suits those that have none.
static const unsigned needed_roles[FAULT_ACTION_COUNT] = {
    [FAULT_MEMORY] = ROLE_TAKES_DEVICE_MEMORY,
    [FAULT_PINNED] = ROLE_TAKES_PINNED_MEMORY,
    [FAULT_SLOW_STREAM] = WORK | ROLE_RECORDS | ROLE_CALLS_BACK,
    [FAULT_SLOW_EVENT] = ROLE_RECORDS,
    [FAULT_SLOW_CALLBACK] = ROLE_CALLS_BACK,
    [FAULT_DELAY] = WORK,
    [FAULT_HASTEN] = WORK,
    [FAULT_FILL] = ROLE_TAKES_DEVICE_MEMORY | ROLE_TAKES_PINNED_MEMORY | KERNELS,
    [FAULT_TRUNCATE] = TRANSFERS,
    [FAULT_CORRUPT] = TRANSFERS,
    [FAULT_FLIP_MEMORY] = WORK,
    [FAULT_FLIP_RESULT] = KERNELS,
};

static int compare_with_call(const void *name, const void *call)
{
    return strcmp(name, ((const struct call *)call)->name);
}

const struct call *call_of_symbol(const char *symbol)
{
    char name[128];
    symbol += strspn(symbol, "_");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
    if (strcmp(name, "cuGraphInstantiateWithFlags") == 0) // cuda.h renames it so
        name[strlen("cuGraphInstantiate")] = 0;
    return bsearch(name, calls, call_count, sizeof *calls, compare_with_call);
}

bool call_is_of_driver(const struct call *call)
{
    return !text_starts_with(call->name, "cuda");
}

unsigned call_roles(const struct call *call)
{
    const char *name = call->name + strlen(call_is_of_driver(call) ? "cu" : "cuda");
    unsigned roles = 0;
    for (size_t i = 0; i < COUNT_OF(role_patterns); i++)
        if (fnmatch(role_patterns[i].names, name, FNM_EXTMATCH) == 0)
            roles |= role_patterns[i].role;
    return roles;
}

static bool is_for(const struct code *code, const struct call *call)
{
    return text_starts_with(code->name, "CUDA_") == call_is_of_driver(call);
}

// 0 if the call may not give that error.
static int allowed_code(const struct call *call, const char *name)
{
    const struct code *code = codes;
    while (code < codes + COUNT_OF(codes) && strcmp(code->name, name) != 0)
        code++;
    if (code == codes + COUNT_OF(codes) || !is_for(code, call))
        return 0;
    const int *allowed = call->codes;
    while (*allowed && *allowed != code->number)
        allowed++;
    return *allowed;
}

bool call_suits(const struct call *call, unsigned roles, const struct fault *fault)
{
    unsigned needed = needed_roles[fault->action];
    if ((needed && !(roles & needed)) ||
        (roles & ROLE_REPORTS && strcmp(fault->subject, call->name) != 0) ||
        !(fault->of_kernel ? roles & ROLE_LAUNCHES : fault_names(fault, call->name)))
        return false;
    return fault->action != FAULT_FAIL ||
           (*fault->code ? allowed_code(call, fault->code) : *call->codes);
}

// Without a seed, the likeliest: a lack of memory, or else the first that is not about start-up.
int call_code_for(const struct call *call, const struct fault *fault, uint64_t lot)
{
    if (*fault->code)
        return allowed_code(call, fault->code);
    int chosen = *call->codes, count = 0;
    for (const int *code = call->codes; *code; code++) {
        if (*code == CODE_NOT_READY ||
            (!fault->seed && (*code == CODE_NOT_INITIALISED || *code == CODE_SHUTTING_DOWN)))
            continue;
        count++;
        if (fault->seed ? lot % (unsigned)count == 0 : count == 1 || *code == CODE_OUT_OF_MEMORY)
            chosen = *code;
    }
    return chosen;
}

static bool fail_with_codes(const struct call *call, const char *name, struct error *error)
{
    struct buffer list = {0};
    for (const int *allowed = call->codes; *allowed; allowed++)
        for (const struct code *code = codes; code < codes + COUNT_OF(codes); code++)
            if (code->number == *allowed && is_for(code, call))
                buffer_print(&list, "%s%s", list.size ? ", " : "", code->name);
    fail(error, "%s is not documented to fail%s%s%s%s", call->name, *name ? " with " : "", name,
         list.size ? "; it may give " : "", buffer_text(&list));
    buffer_free(&list);
    return false;
}

bool calls_check_fault(const struct fault *fault, struct error *error)
{
    const struct call *named = NULL;
    size_t named_count = 0;
    for (const struct call *call = calls; call < calls + call_count; call++) {
        if (!fault->of_kernel && !fault_names(fault, call->name))
            continue;
        if (call_suits(call, call_roles(call), fault))
            return true;
        named = call;
        named_count++;
    }
    if (!named)
        fail(error, "%s is no call of the CUDA runtime or driver; write kernel=NAME for a kernel",
             fault->subject);
    else if (named_count == 1 && fault->action == FAULT_FAIL)
        fail_with_codes(named, fault->code, error);
    else
        fail(error, "this cannot happen to %s",
             fault->of_kernel   ? "the launch of a kernel"
             : named_count == 1 ? named->name
                                : "any such call");
    char *text = fault_text(fault);
    fail_within(error, "fault \"%s\"", text);
    free(text);
    return false;
}
