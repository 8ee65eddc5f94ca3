#include "targets/faults.h"

#include "core/injection.h"
#include "core/text.h"
#include "targets/flight.h"

#include <dlfcn.h>
#include <stdlib.h>

static const struct injector *injector;
static char *given_words;
static struct environment given;
static atomic_bool error_is_unanswered, error_is_sticky;

static void fired(unsigned index)
{
    const struct fault *fault = &flight.state->environment.faults[index];
    enum fault_action action = fault->action;
    flight.state->fired |= 1U << index;
    for (uint32_t i = 0; i < given.fault_count; i++)
        if (fault_equals(fault, &given.faults[i]))
            flight.state->given_fired |= 1U << i;
    if (action == FAULT_STICKY)
        error_is_sticky = true;
    if (action == FAULT_FAIL || action == FAULT_MEMORY || action == FAULT_PINNED)
        error_is_unanswered = true;
}

bool faults_connect(struct error *error)
{
    injector = dlsym(RTLD_DEFAULT, INJECTOR_SYMBOL);
    if (!injector)
        return fail_unsupported(error, INJECTOR_LIBRARY " is not loaded");
    injector->listen(fired);
    given_words = text_copy(getenv(INJECT_VARIABLE));
    return !given_words || environment_inject(&given, given_words, error) ||
           fail_within(error, INJECT_VARIABLE);
}

bool faults_shrink_capacities(void)
{
    return given.capacity_shift;
}

bool faults_add_given(struct error *error)
{
    flight.state->fired = 0;
    flight.state->consequence[0] = 0;
    return !given_words || environment_inject(&flight.state->environment, given_words, error);
}

void faults_begin(void)
{
    error_is_unanswered = error_is_sticky = false;
    injector->begin_input(&flight.state->environment);
}

void faults_end(void)
{
    injector->end_input();
}

bool faults_excuse_failure(void)
{
    bool is_excused = atomic_exchange(&error_is_unanswered, false) || error_is_sticky;
    flight.state->objections += is_excused;
    return is_excused;
}

bool faults_excuse_finding(const struct finding *finding)
{
    struct channel_state *state = flight.state;
    if (!environment_is_damaged(&state->environment, state->fired))
        return false;
    if (finding->severity == SEVERITY_ERROR) {
        char *summary = finding_summary(finding);
        snprintf(state->consequence, sizeof state->consequence, "%s", summary);
        if (!flight.channel)
            text_print(stderr, "quench: after injected damage, so no finding: %s\n", summary);
        free(summary);
    }
    return true;
}
