#include "injectors/faults/watch/loans.h"

#include "core/memory.h"

#include <string.h>

static _Atomic int64_t loans;

static bool borrows(const struct invocation *invocation, const char *name)
{
    // A request for no bytes succeeds with no memory.
    if (invocation_has(invocation, ROLE_TAKES_DEVICE_MEMORY | ROLE_TAKES_PINNED_MEMORY))
        return *(void **)invocation->words[0];
    return strstr(name, "StreamCreate") || strstr(name, "EventCreate");
}

static bool gives_back(const struct invocation *invocation, const char *name)
{
    bool frees = strstr(name, "Free") && !strstr(name, "Array") && !strstr(name, "Address");
    return invocation_has(invocation, ROLE_RELEASES) && invocation->words[0] &&
           (frees || strstr(name, "StreamDestroy") || strstr(name, "EventDestroy"));
}

void loans_note(const struct invocation *invocation)
{
    const char *name = invocation->stub->call->name;
    if (invocation_has(invocation, ROLE_RESETS))
        loans = 0;
    else
        loans += borrows(invocation, name) - gives_back(invocation, name);
}

uint64_t loans_count(void)
{
    int64_t count = loans;
    return (uint64_t)MAX(count, 0);
}
