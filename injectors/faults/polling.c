#include "injectors/faults/polling.h"

#include "core/channel.h"

#include <stdio.h>
#include <stdlib.h>

// Far more than code that gives up in the end would try.
#define MOST_FAILED_QUERIES 200000

static atomic_bool is_watching;
static atomic_uint failed_queries; // in a row

void polling_watch(void)
{
    is_watching = true;
    failed_queries = 0;
}

void polling_note(const struct invocation *invocation, int status)
{
    if (!is_watching || !invocation_has(invocation, ROLE_ASKS))
        return;
    if (status == 0 || status == CODE_NOT_READY) {
        failed_queries = 0;
    } else if (++failed_queries == MOST_FAILED_QUERIES) {
        fprintf(stderr, LAST_WORDS "the host polls for ever: %s has failed %d times in a row\n",
                invocation->stub->call->name, MOST_FAILED_QUERIES);
        abort();
    }
}
