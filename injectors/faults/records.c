#include "injectors/faults/records.h"

#include "core/journal.h"
#include "core/json.h"
#include "core/text.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>

#define MAX_CALLERS 12
#define MAX_OWN_FRAMES 12

// The offset is the return address as the object's own symbols and line table count it.
static json_t *record_of_caller(void *address)
{
    static char *executable;
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return json_pack("{sn sI}", "object", "offset", (json_int_t)address);
    if (!executable)
        executable = realpath("/proc/self/exe", NULL);
    return json_pack("{so sI}", "object", json_text(*object->l_name ? object->l_name : executable),
                     "offset", (json_int_t)((uintptr_t)address - object->l_addr));
}

static json_t *record_of_callers(void *return_address)
{
    void *frames[MAX_OWN_FRAMES + MAX_CALLERS];
    int count = backtrace(frames, MAX_OWN_FRAMES + MAX_CALLERS), index = 0;
    while (index < count && frames[index] != return_address)
        index++;
    json_t *callers = json_pack("[o]", record_of_caller(return_address));
    while (++index < count && json_array_size(callers) < MAX_CALLERS)
        json_array_append_new(callers, record_of_caller(frames[index]));
    return callers;
}

json_t *record_of_call(const struct invocation *invocation)
{
    return json_pack("{ss sI so so}", "call", invocation->stub->call->name, "occurrence",
                     (json_int_t)invocation->occurrence, "kernel", json_text(invocation->kernel),
                     "callers", record_of_callers(invocation->return_address));
}

void record_call(const struct invocation *invocation)
{
    static const struct fault any_failure = {.action = FAULT_FAIL};
    const struct stub *stub = invocation->stub;
    json_t *record = record_of_call(invocation);
    json_object_set_new(record, "can_fail",
                        json_boolean(call_suits(stub->call, stub->roles, &any_failure)));
    journal_append("call", record);
}

void record_firing(const struct fault *fault, json_t *call)
{
    char *text = fault_text(fault);
    json_object_set_new(call, "fault", json_string(text));
    if (!journal_append("fired", json_incref(call)))
        text_print(stderr, "quench: injected %s at call %lld of %s\n", text,
                   (long long)json_get_count(call, "occurrence"), json_get_text(call, "call"));
    json_decref(call);
    free(text);
}
