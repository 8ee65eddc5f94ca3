// Every call of the program comes through here, and goes on to the runtime or the driver, NVIDIA's
// or ours, unless a fault takes its place.
#include "core/journal.h"
#include "core/json.h"
#include "core/text.h"
#include "injectors/faults/lookup.h"
#include "injectors/faults/plan.h"
#include "injectors/faults/polling.h"
#include "injectors/faults/sticky.h"
#include "injectors/faults/watch/watch.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

_Thread_local struct stub *entered_stub;

// Going on would pass off a run without the fault as one with it.
static _Noreturn void refuse(const struct fault *fault)
{
    struct error error;
    fail_unsupported(&error, "the fault %s needs the virtual GPU", fault_text(fault));
    journal_append("unsupported", json_pack("{so}", "what", json_text(error.message)));
    _Exit(error_report(&error));
}

static int pass_on_with_strikes(const struct invocation *invocation, const struct fate *fate)
{
    strikes_offer_function *offer = (strikes_offer_function *)dlsym(RTLD_DEFAULT, STRIKES_SYMBOL);
    if (!offer)
        refuse(fate->strikes[0].fault);
    offer(fate->strikes, fate->strike_count);
    int status = invocation_pass_on(invocation);
    offer(NULL, 0);
    return status;
}

// A wait or a release that fails has still been done. Otherwise a program that does all it can
// would be left with work in flight, or with a leak.
static int fail_call(const struct invocation *invocation, const struct fate *fate)
{
    if (fate->is_sticky)
        sticky_end_work(invocation);
    if (invocation_has(invocation, ROLE_WAITS | ROLE_RELEASES))
        invocation_pass_on(invocation);
    return fate->failure;
}

static int meet_fate(struct invocation *invocation, const struct fate *fate)
{
    slowness_serve(invocation,
                   fate->failure ? (struct holdup){.answer = fate->holdup.answer} : fate->holdup);
    if (fate->failure)
        return fail_call(invocation, fate);
    if (fate->holdup.not_ready)
        return CODE_NOT_READY;
    int status = fate->strike_count ? pass_on_with_strikes(invocation, fate)
                 : invocation_has(invocation, ROLE_CALLS_BACK) ? sticky_queue_callback(invocation)
                                                               : invocation_pass_on(invocation);
    if (status == 0) {
        lookup_redirect(invocation);
        plan_note_success(invocation);
    }
    return status;
}

// The runtime below has not seen the calls that were failed, so their error is kept here until it
// is fetched, or until a real one takes its place.
static int keep_last_error(const struct invocation *invocation, const struct fate *fate, int status)
{
    int *last_error = plan_last_error();
    if (!invocation_has(invocation, ROLE_REPORTS)) {
        if (status && status != CODE_NOT_READY)
            *last_error = fate->failure;
        return status;
    }
    if (*last_error && !fate->failure)
        status = *last_error;
    if (invocation_is(invocation, "cudaGetLastError", ""))
        *last_error = 0;
    return status;
}

static __attribute__((noinline)) int intercept(struct invocation *invocation)
{
    struct fate fate;
    plan_decide(invocation, &fate);
    int status = meet_fate(invocation, &fate);
    free(invocation->kernel);
    polling_note(invocation, status);
    return call_is_of_driver(invocation->stub->call) ? status
                                                     : keep_last_error(invocation, &fate, status);
}

uint64_t layer_enter(STUB_PARAMETERS)
{
    struct stub *stub = entered_stub;
    if (!stub_connect(stub))
        return CODE_NOT_SUPPORTED;
    bool watched = stub->call && !layer_depth;
    if (!watched ||
        !(plan_is_active() || watch_is_on() || stub->roles & (ROLE_SURVIVES | ROLE_ASKS)))
        __attribute__((musttail)) return stub->next(STUB_ARGUMENTS);
    struct invocation invocation = {.stub = stub,
                                    .words = {word0, word1, word2, word3, word4, word5},
                                    .reals = {real0, real1},
                                    .return_address = __builtin_return_address(0)};
    const uint64_t *stack = (uint64_t *)__builtin_frame_address(0) + 2; // past the return address
    memcpy(invocation.words + REGISTER_WORDS, stack, (WORD_COUNT - REGISTER_WORDS) * sizeof *stack);
    if (plan_is_active())
        return (unsigned)intercept(&invocation);

    // A target looks its functions up before its first input, and may poll after a real fault.
    int status = invocation_pass_on(&invocation);
    polling_note(&invocation, status);
    if (status == 0)
        lookup_redirect(&invocation);
    return (unsigned)status;
}
