// A target is judged by the messages that it returns, by its canonical results, and by what it
// still holds after its reset.
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/inputs.h"
#include "triage/runner.h"
#include "triage/sweep/trials.h"

#include <inttypes.h>
#include <stdlib.h>

struct session {
    struct sweep *sweep;
    bool (*adjust)(void *context, struct environment *environment, struct error *error);
    void *context;

    // Tracing is slow, so it has a process of its own.
    struct target target, traced_target;
    struct runner runner, tracer;
    double given_seconds;

    // The input in hand.
    const struct input *input;
    struct environment environment;
    struct verdict clean;
};

static void limit_time(struct session *session, double seconds)
{
    session->target.input_seconds = session->given_seconds > 0 ? session->given_seconds : seconds;
}

static bool run_with(struct session *session, const struct fault *fault, struct verdict *verdict,
                     struct error *error)
{
    struct environment environment = session->environment;
    if (fault)
        environment.faults[environment.fault_count++] = *fault;
    verdict_free(verdict);
    return runner_run_under(&session->runner, session->input, &environment, verdict, error);
}

// An event that gave a message has no result, and nor has an input that was given up.
static char *find_difference(const struct verdict *verdict, const struct verdict *clean)
{
    struct result reference = result_of_same_events(&clean->result, &verdict->result);
    struct buffer text = {0};
    const struct result_stage *stage =
        result_compare(&verdict->result, verdict->objections ? &reference : &clean->result, &text);
    char *difference =
        stage ? text_format("stage %s%s%s differs: %s", stage->name,
                            *stage->event ? " of event " : "", stage->event, buffer_text(&text))
              : NULL;
    buffer_free(&text);
    result_free(&reference);
    return difference;
}

static bool try_fault(void *context, const struct fault *fault, struct trial *trial,
                      struct error *error)
{
    struct session *session = context;
    const struct verdict *verdict = &trial->verdict, *clean = &session->clean;
    // A cache grows once, and a leak each time.
    if (!run_with(session, fault, &trial->verdict, error) ||
        (!verdict_error(verdict) && verdict->gained > clean->gained &&
         !run_with(session, fault, &trial->verdict, error)))
        return false;
    if (trial_ended_badly(trial))
        return true;
    char *difference = find_difference(verdict, clean);
    if (difference)
        trial_judge(trial, SWEEP_WRONG, difference);
    else if (verdict->gained > clean->gained && fault->action != FAULT_STICKY)
        trial_judge(trial, SWEEP_LEAK,
                    text_format("each such input leaves %" PRId64
                                " more of allocations, streams and events than a clean one",
                                verdict->gained - clean->gained));
    else if (verdict->objections > clean->objections)
        trial_judge(trial, SWEEP_HANDLED, text_copy("the target reports an error"));
    else
        trial_judge(trial, SWEEP_MASKED, NULL);
    return true;
}

// The first run of an input may set up what later ones find ready, so its calls are not theirs.
static bool trace_calls(struct session *session, const struct input *input, struct journal *journal,
                        struct error *error)
{
    const char *path = session->traced_target.trace;
    bool done = true;
    for (int turn = 0; done && turn < 2; turn++) {
        struct verdict verdict = {0};
        done = file_remove(path, error) &&
               runner_run_under(&session->tracer, input, &session->environment, &verdict, error);
        verdict_free(&verdict);
    }
    return done && journal_read(path, journal, error);
}

// The calls of `swept` are failed in `whole`, which starts with it.
static bool sweep_input(struct session *session, const char *path, const struct input *swept,
                        const struct input *whole, struct error *error)
{
    struct sweep *sweep = session->sweep;
    struct verdict *clean = &session->clean;
    session->input = whole;
    limit_time(session, DEFAULT_INPUT_SECONDS);
    if (!input_environment(whole, &session->environment, error) ||
        !session->adjust(session->context, &session->environment, error))
        return false;
    if (session->environment.fault_count)
        sweep_remark(sweep, json_string("the faults that an input had of its own were left out"));
    session->environment.fault_count = 0;

    if (!run_with(session, NULL, clean, error))
        return false;
    double start = monotonic_seconds();
    if (!verdict_error(clean) && !run_with(session, NULL, clean, error))
        return false;
    if (sweep_is_pointless(sweep, clean, path))
        return true;
    limit_time(session, sweep_time_limit(monotonic_seconds() - start));
    if (!clean->result.bytes.size)
        sweep_remark(sweep, json_string("the target gives no canonical result, so a wrong one "
                                        "counts as masked unless the target notices"));
    struct journal journal = {0};
    bool done =
        trace_calls(session, swept, &journal, error) &&
        trials_run(sweep, &(struct sweep_subject){journal.calls, clean, path, try_fault, session},
                   error);
    journal_free(&journal);
    return done;
}

static bool sweep_bytes(void *context, const char *path, const struct input *input,
                        struct error *error)
{
    return sweep_input(context, path, input, input, error) || fail_within(error, "%s", path);
}

// Results are told apart by their events' names.
static void rename_twins(struct fuzz_case *input)
{
    struct event *events = input->events;
    for (size_t i = 1; i < input->event_count; i++)
        for (size_t j = 0; j < i;) {
            bool twins = events[i].run == events[j].run && events[i].lumi == events[j].lumi &&
                         events[i].number == events[j].number;
            events[i].lumi += twins;
            j = twins ? 0 : j + 1;
        }
}

// The first event comes once more at the end, so that every fault has an event after it.
static bool sweep_case(void *context, const char *path, struct fuzz_case *input,
                       struct error *error)
{
    struct input swept = {.is_case = true}, whole = {.is_case = true};
    case_encode(input, &swept.bytes);
    struct event next = event_copy(&input->events[0]);
    *APPEND(input->events, input->event_count) = next;
    rename_twins(input);
    case_encode(input, &whole.bytes);
    bool done = sweep_input(context, path, &swept, &whole, error) || fail_within(error, "%s", path);
    buffer_free(&swept.bytes);
    buffer_free(&whole.bytes);
    return done;
}

bool sweep_target(struct sweep *sweep, const struct target *target,
                  bool (*adjust)(void *context, struct environment *, struct error *),
                  void *context, const char *const *paths, size_t path_count, struct error *error)
{
    struct session session = {.sweep = sweep,
                              .adjust = adjust,
                              .context = context,
                              .target = *target,
                              .given_seconds = target->input_seconds};
    limit_time(&session, DEFAULT_INPUT_SECONDS);
    session.traced_target = session.target;
    session.tracer.target = &session.traced_target;
    bool done = runner_open(&session.runner, &session.target, error);
    char *trace = done ? path_join(session.runner.folder, "trace") : NULL;
    session.traced_target.trace = trace;
    struct input_walk walk = {.visit = sweep_case,
                              .visit_bytes = session.runner.detectors ? NULL : sweep_bytes,
                              .context = &session};
    for (size_t i = 0; done && i < path_count; i++)
        done = inputs_walk(&walk, paths[i], error);
    runner_close(&session.tracer);
    runner_close(&session.runner);
    verdict_free(&session.clean);
    free(trace);
    if (done && walk.status) {
        done = fail(error, "some inputs could not be read");
        error->status = walk.status;
    }
    return done;
}
