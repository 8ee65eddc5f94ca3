#include "targets/harness.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "corpus/case.h"
#include "targets/faults.h"
#include "targets/looks.h"
#include "targets/results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct library library;
static uint64_t loans_before;
static double began;
static bool is_second_look, wants_second_look;

static _Noreturn void fail_to_open(struct error *error)
{
    if (flight.outcome > OUTCOME_WARNING)
        error->status = EXIT_UNSUPPORTED;
    flight_give_up(error);
}

void harness_load(void)
{
    struct error error;
    flight_connect();
    if (!library_load(&library, &error))
        fail_to_open(&error);
}

void harness_set_up(void)
{
    static bool is_set_up;
    struct error error;
    if (is_set_up)
        return;
    is_set_up = true;
    if (!library_set_up(&library, &error))
        fail_to_open(&error);
    if (!library.shrink && faults_shrink_capacities() && !fail(&error, NO_CAPACITIES))
        flight_give_up(&error);
    flight.state->detectors = library.detectors;
    flight_prepare();
    looks_open();
}

const struct library *harness_start(void)
{
    harness_load();
    harness_set_up();
    return &library;
}

// So that an exit reads the same under each engine, and has a stack. After an injected error it
// is a fair answer.
static void catch_exit(void)
{
    if (flight.state->started == 0 || flight.state->process != getpid())
        return;
    flight_drain();
    if (faults_excuse_failure()) {
        flight.state->faulted = true;
        fflush(NULL);
        _Exit(flight.outcome >= OUTCOME_ERROR ? EXIT_FINDINGS : EXIT_CLEAN);
    }
    fputs(LAST_WORDS "the target called exit\n", stderr);
    abort();
}

static void begin(const uint8_t *bytes, size_t size, const struct environment *environment)
{
    // This late, it comes before libFuzzer's own handler.
    static bool catching;
    catching = catching || atexit(catch_exit) == 0;
    flight.state->objections = 0;
    flight.state->gained = 0;
    loans_before = flight.control->loan_count();
    looks_begin(is_second_look);
    flight_begin(bytes, size, environment);
    began = monotonic_seconds();
    if (library.shrink)
        library.shrink(flight.state->environment.capacity_shift);
}

// Damage may lie in what the target keeps for good, so no other input runs in this process.
static bool is_damaged(void)
{
    return environment_is_damaged(&flight.state->environment, flight.state->fired);
}

// The reset does not wait for the next input, whose coverage would then depend on this one.
static void end(void)
{
    faults_end();
    results_send();
    if (library.reset)
        library.reset();
    flight.state->gained = (int64_t)(flight.control->loan_count() - loans_before);
    if (is_damaged())
        flight.state->faulted = true;
    if (!is_second_look)
        flight.state->seconds = monotonic_seconds() - began;
    wants_second_look = looks_end();
    flight_end();
}

static void run_event(const struct event *event)
{
    snprintf(flight.state->event, sizeof flight.state->event, EVENT_ID_FORMAT, EVENT_ID(event));
    flight.state->events++;
    struct quench_event view = event_view(event);
    const char *message = library.event(&view);
    flight_drain();
    if (message)
        flight_report(message);
    else
        results_collect(&library);
    event_view_free(&view);
}

static bool run_case(const uint8_t *bytes, size_t size, struct error *error)
{
    struct fuzz_case input;
    if (!case_decode(bytes, size, &input, error))
        return false;
    begin(bytes, size, &input.environment);
    for (size_t i = 0; i < input.event_count && flight.outcome <= OUTCOME_WARNING; i++) {
        flight.state->event_index = i;
        // The limit of time holds for each event.
        flight.state->started = monotonic_seconds();
        run_event(&input.events[i]);
    }
    end();
    case_free(&input);
    return true;
}

// False if the target rejects the input. The copy ends where the input does, for ASan to see.
static bool run_bytes(const uint8_t *bytes, size_t size, struct environment environment)
{
    uint8_t *copy = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    if (size)
        memcpy(copy, bytes, size);
    begin(bytes, size, &environment);
    int result = library.bytes(copy, size);
    flight_drain();
    if (result == -1)
        flight.state->objections++;
    else
        results_collect(&library);
    end();
    free(copy);
    return result != -1;
}

// Nothing but a new process revives a chip that has failed.
bool harness_is_spent(void)
{
    bool can_recover = library.reset && flight.venue == VENUE_VIRTUAL;
    return (flight.outcome > OUTCOME_WARNING && !can_recover) || is_damaged();
}

bool harness_fuzz(const uint8_t *bytes, size_t size)
{
    // libFuzzer opens with the empty input, so a fault on it would end every start. A campaign
    // runs it with the seeds.
    if (!size && (flight.channel || library.event))
        return false;
    struct error error;
    bool wanted = library.event ? run_case(bytes, size, &error)
                                : run_bytes(bytes, size,
                                            is_second_look ? flight.state->environment
                                                           : flight_batch_environment());
    if (!wanted && library.event) {
        text_print(stderr, "quench: an input was not run: %s\n", error.message);
        return false;
    }
    if (flight.outcome >= OUTCOME_ERROR || harness_is_spent())
        abort();
    return wanted && flight.outcome != OUTCOME_KNOWN_ERROR;
}

void harness_look_again(void)
{
    if (!wants_second_look)
        return;
    size_t size = flight.state->size;
    uint8_t *bytes = memory_copy(flight.state->input, size);
    is_second_look = true;
    harness_fuzz(bytes, size);
    is_second_look = false;
    free(bytes);
}

enum outcome harness_replay(const char *path)
{
    struct input input = {0};
    struct error error;
    flight.path = flight.channel ? NULL : path;
    bool done = library.bytes ? input_read(path, &input, &error)
                              : file_read(path, CASE_MAX_SIZE, &input.bytes, &error);
    if (done && library.bytes)
        run_bytes(input.bytes.bytes, input.bytes.size, input.environment);
    else if (done && !run_case(input.bytes.bytes, input.bytes.size, &error))
        done = fail_within(&error, "%s", path);
    if (!done)
        flight_give_up(&error);
    buffer_free(&input.bytes);
    return flight.outcome;
}
