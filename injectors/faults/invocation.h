// One call of the program's, on its way through the layer.
#pragma once

#include "injectors/faults/stubs.h"

// The arguments lie in the first registers and then on the stack. No call has more than this.
#define REGISTER_WORDS 6
#define WORD_COUNT 22

struct invocation {
    struct stub *stub;
    uint64_t words[WORD_COUNT];
    double reals[2];
    void *return_address;

    uint64_t occurrence; // among the calls of its name, from 1
    char *kernel;        // the bare name of what it launches, if anyone has asked; else NULL
};

// Above 0 while this thread is in the library below, whose own calls are none of the program's.
extern _Thread_local unsigned layer_depth;

static inline bool invocation_has(const struct invocation *invocation, unsigned roles)
{
    return invocation->stub->roles & roles;
}

// A copy that takes no stream waits for the default one.
static inline bool invocation_waits(const struct invocation *invocation)
{
    return invocation_has(invocation, ROLE_WAITS) ||
           (invocation_has(invocation, ROLE_COPIES) &&
            invocation->stub->call->stream_word == NO_WORD);
}

bool invocation_is(const struct invocation *invocation, const char *runtime_name,
                   const char *driver_name);

// Makes the call, with the words as they now are, and gives its status.
int invocation_pass_on(const struct invocation *invocation);

// The same, past the watch.
int invocation_call_below(const struct invocation *invocation);

// Calls another function of the same library, with the same idea of the default stream.
int invocation_call_other(const struct invocation *invocation, const char *runtime_name,
                          const char *driver_name, uint64_t first, uint64_t second, uint64_t third);

// As the program gave it; 0 for a call that takes none.
uint64_t invocation_stream(const struct invocation *invocation);

// The blocks of a launch along x; 0 for any other call.
uint32_t invocation_grid_width(const struct invocation *invocation);

// Whether stream 0 is the thread's own.
bool invocation_is_per_thread(const struct invocation *invocation);

// Sets `kernel`, for a launch whose kernel the library knows.
void invocation_name_kernel(struct invocation *invocation);
