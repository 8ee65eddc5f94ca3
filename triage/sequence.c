#include "triage/sequence.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// One run through the window.
struct pass {
    struct sequence *sequence;
    struct environment environment;
    bool *failed; // for each event, in any pass

    // Fresh device memory is zero here, but on a GPU it holds what was freed before. So if unset
    // memory is read, a second pass has it so, and looks for errors that need a predecessor.
    bool reads_unset;
    bool is_second;
    bool is_over;
};

static size_t place_of(const struct fuzz_case *ran, const struct finding *finding)
{
    for (size_t i = 0; finding->event && i < ran->event_count; i++) {
        char name[64];
        snprintf(name, sizeof name, EVENT_ID_FORMAT, EVENT_ID(&ran->events[i]));
        if (strcmp(name, finding->event) == 0)
            return i;
    }
    return 0;
}

static bool tell_warning(struct pass *pass, struct incident incident, struct error *error)
{
    const struct sequence *sequence = pass->sequence;
    pass->reads_unset |= factor_of(incident.finding) == FACTOR_FILL &&
                         policy_shows(sequence->policy, incident.finding);
    incident.file = incident.whences[place_of(incident.ran, incident.finding)].file;
    return pass->is_second || sequence->tell(sequence->context, &incident, error);
}

static bool tell_error(struct pass *pass, struct incident incident, struct error *error)
{
    const struct sequence *sequence = pass->sequence;
    const struct whence *whence = &incident.whences[incident.ran->event_count - 1];
    bool *failed = &pass->failed[whence - sequence->whences];
    if (*failed)
        return true;
    *failed = true;
    struct guilt guilt = {0};
    bool shown = policy_shows(sequence->policy, incident.finding);
    bool done = !shown || guilt_establish(sequence->runner, incident.ran,
                                          incident.finding->signature, &guilt, error);
    incident.file = whence->file;
    incident.guilt = shown ? &guilt : NULL;
    // Before anything is freed, stale memory holds made-up numbers, which no job has met.
    if (pass->is_second && !(guilt.repeats && guilt.count > 1))
        pass->is_over = incident.ran->event_count == 1;
    else if (done)
        done = sequence->tell(sequence->context, &incident, error);
    free(guilt.events);
    return done;
}

// Moves `*next` past the events that ran.
static bool run_from(struct pass *pass, size_t *next, struct error *error)
{
    struct sequence *sequence = pass->sequence;
    const struct fuzz_case *window = &sequence->window;
    struct fuzz_case ran = {window->events + *next, window->event_count - *next, pass->environment};
    struct input input = {.is_case = true};
    struct verdict verdict;
    case_encode(&ran, &input.bytes);
    guilt_clear_target(sequence->runner);
    bool done = sequence->repeats || pass->is_second
                    ? runner_run_under(sequence->runner, &input, &ran.environment, &verdict, error)
                    : runner_run(sequence->runner, &input, &verdict, error);
    buffer_free(&input.bytes);
    ran.event_count = MIN(verdict.events, ran.event_count);
    sequence->launches += pass->is_second ? 0 : verdict.launches;

    struct incident incident = {.ran = &ran, .whences = sequence->whences + *next};
    for (size_t i = 0; done && i < verdict.finding_count; i++) {
        incident.finding = &verdict.findings[i];
        done = incident.finding->severity == SEVERITY_ERROR ? tell_error(pass, incident, error)
                                                            : tell_warning(pass, incident, error);
    }
    verdict_free(&verdict);
    *next += ran.event_count;
    return done || fail_within(error, "%s", incident.whences->file);
}

static bool run_pass(struct pass *pass, struct error *error)
{
    bool done = true;
    for (size_t next = 0; done && !pass->is_over && next < pass->sequence->window.event_count;)
        done = run_from(pass, &next, error);
    return done;
}

// The last event stays, unless it has failed or is too large.
static bool run_window(struct sequence *sequence, struct error *error)
{
    struct fuzz_case *window = &sequence->window;
    size_t count = window->event_count;
    struct pass pass = {.sequence = sequence,
                        .environment = sequence->environment,
                        .failed = memory_allocate(count, sizeof *pass.failed)};
    bool done = run_pass(&pass, error);
    if (done && pass.reads_unset && count > 1 && pass.environment.fill == FILL_ZERO &&
        sequence->runner->target->placement.venue == VENUE_VIRTUAL) {
        pass.is_second = true;
        pass.environment.fill = FILL_STALE;
        done = run_pass(&pass, error);
    }
    SWAP(window->events[0], window->events[count - 1]);
    sequence->whences[0] = sequence->whences[count - 1];
    bool stays = !pass.failed[count - 1] && event_size(window->events) <= SEQUENCE_BYTES;
    while (window->event_count > (stays ? 1U : 0U))
        event_free(&window->events[--window->event_count]);
    sequence->size = sequence->fed_count = 0;
    free(pass.failed);
    return done;
}

bool sequence_add(struct sequence *sequence, struct event *event, struct whence whence,
                  struct error *error)
{
    struct fuzz_case *window = &sequence->window;
    size_t count = window->event_count;
    bool full = sequence->size + event_size(event) > SEQUENCE_BYTES || count == CASE_MAX_EVENTS ||
                sequence->fed_count + event->fed_count > CASE_MAX_FEDS / 2;
    if (count && full && !run_window(sequence, error))
        return false;
    sequence->size += event_size(event);
    sequence->fed_count += event->fed_count;
    count = window->event_count;
    *APPEND(sequence->whences, count) = whence;
    *APPEND(window->events, window->event_count) = *event;
    *event = (struct event){0};
    return true;
}

bool sequence_finish(struct sequence *sequence, struct error *error)
{
    return !sequence->window.event_count || run_window(sequence, error);
}

void sequence_free(struct sequence *sequence)
{
    case_free(&sequence->window);
    free(sequence->whences);
}
