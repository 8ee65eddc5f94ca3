#include "triage/jobs/framework.h"

#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "triage/jobs/confirm.h"

#include <stdlib.h>
#include <string.h>

#define UNCONFIRMED " (seen in a batch; not confirmed on this event)"

struct batch {
    struct runner *runner;
    struct framework *framework;
    enum rigour rigour;
    const struct input *inputs;
    struct verdict *verdicts;
    size_t input_count;
    struct job_event *events;
    struct job_order order;

    struct job_pass pass;
    bool has_hints; // the progress lines fit the file
    bool *doubted;  // for each input: it may have been in flight beside an error
    size_t sound;   // the first event that no hidden error has touched
    size_t end;     // the events from here on are not settled
    size_t redo;    // so many inputs must run again before they are
    bool failed;
    struct error *error;
};

bool framework_open(struct runner *runner, struct error *error)
{
    if (runner->framework)
        return true;
    struct framework *framework = runner->framework = memory_allocate(1, sizeof *framework);
    framework->stride = BATCH_MAX_EVENTS;
    runner->detectors = JOB_DETECTORS;
    return job_session_open(runner, &framework->session, error);
}

void framework_close(struct framework *framework)
{
    if (!framework)
        return;
    job_session_close(&framework->session);
    for (size_t i = 0; i < framework->reproducer_count; i++) {
        free(framework->reproducers[i].signature);
        free(framework->reproducers[i].event);
        buffer_free(&framework->reproducers[i].input.bytes);
    }
    free(framework->reproducers);
    free(framework);
}

static struct job_reproducer *find_reproducer(const struct framework *framework,
                                              const struct finding *finding)
{
    for (size_t i = 0; i < framework->reproducer_count; i++)
        if (framework->reproducers[i].severity == finding->severity &&
            strcmp(framework->reproducers[i].signature, finding->signature) == 0)
            return &framework->reproducers[i];
    return NULL;
}

const struct job_reproducer *framework_reproducer(const struct framework *framework,
                                                  const struct finding *finding)
{
    const struct job_reproducer *reproducer = find_reproducer(framework, finding);
    return reproducer && reproducer->input.bytes.size ? reproducer : NULL;
}

static struct job_reproducer *count_sighting(struct framework *framework,
                                             const struct finding *finding)
{
    struct job_reproducer *reproducer = find_reproducer(framework, finding);
    if (!reproducer) {
        reproducer = APPEND(framework->reproducers, framework->reproducer_count);
        *reproducer = (struct job_reproducer){.signature = text_copy(finding->signature),
                                              .severity = finding->severity};
    }
    reproducer->sightings++;
    return reproducer;
}

// Faults count calls from the start of the job, so an input with faults of its own goes alone.
static bool fits_batch(const struct job_order *order, const struct fuzz_case *input)
{
    const struct environment *ours = &order->environment, *its = &input->environment;
    return !ours->fault_count && !its->fault_count && ours->schedule_seed == its->schedule_seed &&
           ours->fill == its->fill && ours->fusing == its->fusing &&
           order->run == input->events[0].run &&
           order->count + input->event_count <= BATCH_MAX_EVENTS;
}

static bool fill_batch(struct batch *batch, size_t count)
{
    struct job_order *order = &batch->order;
    bool fits = true;
    for (size_t size = 0; fits && batch->input_count < count && size < BATCH_MAX_BYTES;) {
        const struct input *input = &batch->inputs[batch->input_count];
        struct fuzz_case decoded;
        if (!case_decode(input->bytes.bytes, input->bytes.size, &decoded, batch->error))
            return false;
        if (!batch->input_count)
            *order = (struct job_order){.run = decoded.events[0].run,
                                        .environment = decoded.environment};
        fits = !batch->input_count || fits_batch(order, &decoded);
        for (uint32_t i = 0; fits && i < decoded.event_count; i++)
            *APPEND(batch->events, order->count) = (struct job_event){input, i};
        batch->input_count += fits;
        size += input->bytes.size;
        case_free(&decoded);
        if (batch->rigour == RIGOUR_EXACT && batch->runner->target->inject)
            break;
    }
    order->events = batch->events;
    order->forgives =
        batch->rigour != RIGOUR_EXACT && !job_is_quick(batch->runner, &batch->framework->session);
    batch->doubted = memory_allocate(batch->input_count, sizeof *batch->doubted);
    batch->end = order->count;
    return true;
}

static size_t owner_of(const struct batch *batch, size_t event)
{
    return (size_t)(batch->events[event].input - batch->inputs);
}

static size_t event_of(const struct batch *batch, uint32_t tag)
{
    return batch->has_hints ? MIN(MAX(tag, 1), batch->order.count) - 1 : 0;
}

static void warn_once(const struct batch *batch)
{
    const struct target *target = batch->runner->target;
    if (batch->framework->has_warned || strcmp(target->progress, NO_PROGRESS) == 0)
        return;
    batch->framework->has_warned = true;
    text_print(stderr,
               "quench: warning: the job printed %" PRIu32 " lines that match \"%s\" for %zu "
               "events, so events are told apart by bisection; see --progress\n",
               batch->pass.lines, target->progress, batch->order.count);
}

static bool has_news(const struct batch *batch)
{
    const struct framework *framework = batch->framework;
    for (size_t i = 0; i < batch->pass.sighting_count; i++) {
        const struct finding *finding = &batch->pass.sightings[i].finding;
        if (batch->pass.sightings[i].tag != START_UP_TAG &&
            (finding->severity == SEVERITY_ERROR || !find_reproducer(framework, finding) ||
             (framework->sought && strcmp(framework->sought, finding->signature) == 0)))
            return true;
    }
    struct job_credit credit;
    const uint32_t *features;
    for (size_t next = 0; (features = job_credit_next(&batch->pass.credits, &next, &credit));)
        for (uint32_t i = 0; credit.tag != START_UP_TAG && i < credit.feature_count; i++)
            if (!feature_set_has(&framework->seen, features[i]))
                return true;
    return false;
}

// A job that prints too few lines may have stopped early, at a limit of its own.
static bool must_narrow(struct batch *batch)
{
    const struct job_pass *pass = &batch->pass;
    const struct job_session *session = &batch->framework->session;
    size_t count = batch->order.count;
    bool lacks_lines = session->has_lines && pass->is_whole && pass->lines < count;
    batch->has_hints = session->has_lines && !lacks_lines && pass->lines <= count;
    if (batch->has_hints || !pass->is_whole || count == 1)
        return false;
    warn_once(batch);
    if (lacks_lines && batch->input_count == 1)
        batch->failed = !fail_unsupported(
            batch->error,
            "the job told of %" PRIu32 " events in a case of %zu, so some may be unchecked. Let it "
            "process every event and print a line for each, or give --progress " NO_PROGRESS,
            pass->lines, count);
    return batch->input_count > 1 &&
           (lacks_lines || job_is_quick(batch->runner, session) || has_news(batch));
}

static void keep_reproducer(struct batch *batch, struct job_reproducer *reproducer,
                            const struct job_event *events, size_t count)
{
    struct input input;
    struct buffer *kept = &reproducer->input.bytes;
    if (job_events_to_case(events, count, &batch->order.environment, &input, &(struct error){0}) &&
        (!kept->size || input.bytes.size < kept->size)) {
        buffer_free(kept);
        free(reproducer->event);
        reproducer->input = input;
        reproducer->event = job_event_name(events[count - 1]);
    } else {
        buffer_free(&input.bytes);
    }
}

// What belongs to the first input has run as it would alone.
static bool is_certain(const struct batch *batch, const struct job_sighting *sighting)
{
    return batch->order.count == 1 || (batch->framework->sought && batch->input_count == 1) ||
           (batch->has_hints && !batch->pass.doubt && !sighting->is_death && !batch->sound &&
            owner_of(batch, event_of(batch, sighting->tag)) == 0);
}

// An echo of a hidden error never comes again alone, so each try waits twice as long as the last.
static bool wants_confirming(const struct batch *batch, const struct job_sighting *sighting,
                             const struct job_reproducer *reproducer)
{
    const struct input *hinted = batch->events[event_of(batch, sighting->tag)].input;
    size_t kept = reproducer->input.bytes.size;
    if (sighting->finding.severity == SEVERITY_ERROR &&
        (batch->rigour == RIGOUR_EXACT || !batch->has_hints))
        return true;
    if (batch->rigour == RIGOUR_SCREENING)
        return false;
    if (!batch->has_hints)
        return true;
    if (!kept)
        return (reproducer->sightings & (reproducer->sightings - 1)) == 0;
    return batch->rigour == RIGOUR_FUZZING && hinted->bytes.size < kept / 2 &&
           job_is_quick(batch->runner, &batch->framework->session);
}

// The caller of a single input has its predecessors already.
static enum confirmation_need need_of(const struct batch *batch)
{
    if (batch->framework->sought)
        return NEED_INPUT;
    return batch->rigour == RIGOUR_FUZZING || batch->input_count > 1 ? NEED_REPRODUCER : NEED_EVENT;
}

// Moves `event` to the guilty one. False if it could not be shown again.
static bool confirm(struct batch *batch, const struct job_sighting *sighting,
                    struct job_reproducer *reproducer, size_t *event)
{
    size_t first = MIN(batch->sound, *event);
    struct confirmation work = {.runner = batch->runner,
                                .session = &batch->framework->session,
                                .order = batch->order,
                                .finding = &sighting->finding,
                                .hint = batch->has_hints ? *event - first : NO_HINT,
                                .doubt = batch->pass.doubt,
                                .need = need_of(batch)};
    work.order.events += first;
    work.order.count -= first;
    batch->failed = batch->failed || !confirmation_run(&work, batch->error);
    bool shown = work.kept_count && !batch->failed;
    if (shown) {
        struct job_event guilty = work.kept[work.kept_count - 1];
        for (*event = first; batch->events[*event].input != guilty.input ||
                             batch->events[*event].index != guilty.index;)
            ++*event;
        keep_reproducer(batch, reproducer, work.kept, work.kept_count);
    }
    free(work.kept);
    return shown;
}

static void add_finding(struct batch *batch, const struct finding *finding, size_t event,
                        bool is_unconfirmed)
{
    struct verdict *verdict = &batch->verdicts[owner_of(batch, event)];
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (finding_is_like(&verdict->findings[i], finding))
            return;
    struct finding added = finding_copy(finding);
    added.event = job_event_name(batch->events[event]);
    if (is_unconfirmed) {
        free(added.message);
        added.message = text_format("%s" UNCONFIRMED, finding->message ? finding->message : "");
    }
    *APPEND(verdict->findings, verdict->finding_count) = added;
    if (finding->severity == SEVERITY_ERROR && !verdict->events)
        verdict->events = batch->events[event].index + 1;
}

// The events before the guilty one are settled only if each was over before the next began.
static void note_error(struct batch *batch, const struct job_sighting *sighting, size_t guilty)
{
    const struct job_pass *pass = &batch->pass;
    size_t hinted = event_of(batch, sighting->tag), count = batch->order.count;
    bool is_exact =
        batch->has_hints && !pass->doubt && guilty == hinted && sighting->tag >= pass->lines;
    bool is_loose = batch->rigour != RIGOUR_EXACT && batch->has_hints;
    size_t last = is_loose ? MAX(guilty, hinted) : guilty;
    for (size_t i = MIN(guilty, hinted - MIN(hinted, pass->doubt));
         i < MIN(last + pass->doubt + 1, count); i++)
        batch->doubted[owner_of(batch, i)] = true;
    batch->sound = last + pass->doubt + 1;
    batch->end = pass->is_whole ? count : last + 1;
    batch->redo = is_exact || is_loose || batch->framework->sought ? 0 : owner_of(batch, guilty);
}

static void settle_sighting(struct batch *batch, const struct job_sighting *sighting)
{
    const struct finding *finding = &sighting->finding;
    // With nothing to say whose a warning is, it is known already or comes again in a smaller
    // batch.
    if (finding->severity != SEVERITY_ERROR && sighting->tag != START_UP_TAG && !batch->has_hints &&
        batch->input_count > 1)
        return;
    struct job_reproducer *reproducer = count_sighting(batch->framework, finding);
    size_t event = event_of(batch, sighting->tag);
    bool is_unconfirmed = false;
    if (sighting->tag == START_UP_TAG || is_certain(batch, sighting))
        keep_reproducer(batch, reproducer, batch->events, event + 1);
    else if (wants_confirming(batch, sighting, reproducer))
        is_unconfirmed = !confirm(batch, sighting, reproducer, &event);
    else
        is_unconfirmed = !reproducer->input.bytes.size && batch->rigour != RIGOUR_SCREENING;
    bool may_be_echo = is_unconfirmed && batch->sound && !batch->failed;
    if (!may_be_echo)
        add_finding(batch, finding, event, is_unconfirmed);
    if (finding->severity == SEVERITY_ERROR)
        note_error(batch, sighting, event);
}

static void give_credits(struct batch *batch, size_t settled)
{
    struct feature_set *seen = &batch->framework->seen;
    struct job_credit credit;
    const uint32_t *features;
    for (size_t next = 0; (features = job_credit_next(&batch->pass.credits, &next, &credit));) {
        size_t owner =
            batch->has_hints ? owner_of(batch, event_of(batch, credit.tag)) : batch->redo;
        if (credit.tag == START_UP_TAG || owner < batch->redo || owner >= settled)
            continue;
        struct verdict *verdict = &batch->verdicts[owner];
        verdict->launches += credit.launches;
        for (uint32_t i = 0; i < credit.feature_count; i++) {
            bool is_new = !batch->doubted[owner] && feature_set_add(seen, features[i]);
            if (is_new || batch->rigour == RIGOUR_EXACT)
                *APPEND(verdict->features.items, verdict->features.count) = features[i];
        }
    }
    // Several records may be one input's, and a list is in order.
    struct feature_set *order = memory_allocate(1, sizeof *order);
    for (size_t i = batch->redo; i < settled; i++) {
        if (!feature_set_join(order, &batch->verdicts[i].features))
            continue;
        free(batch->verdicts[i].features.items);
        batch->verdicts[i].features = feature_set_take(order);
    }
    free(order);
}

static size_t settle(struct batch *batch)
{
    struct runner *runner = batch->runner;
    const struct channel_state *state = runner->channel.state;
    batch->verdicts->status = state->status;
    batch->verdicts->disturbed = state->fired;
    if (runner->firings)
        firings_add_input(runner->firings, state);
    if (!batch->pass.is_whole && batch->has_hints)
        batch->end = event_of(batch, batch->pass.lines) + 1;
    for (size_t i = 0; i < batch->pass.sighting_count; i++)
        settle_sighting(batch, &batch->pass.sightings[i]);

    size_t settled = owner_of(batch, batch->end - 1) + 1;
    give_credits(batch, settled);
    for (size_t i = 0; i < batch->order.count; i++) {
        size_t owner = owner_of(batch, i);
        struct verdict *verdict = &batch->verdicts[owner];
        if (!verdict_error(verdict))
            verdict->events++;
        if (owner < batch->redo || owner >= settled)
            verdict_free(verdict);
    }
    return settled;
}

static void batch_free(struct batch *batch)
{
    job_pass_free(&batch->pass);
    free(batch->events);
    free(batch->doubted);
}

bool framework_advance(struct runner *runner, enum rigour rigour, const struct input *inputs,
                       size_t count, struct verdict *verdicts, size_t *settled, struct error *error)
{
    struct framework *framework = runner->framework;
    struct batch batch = {runner, framework, rigour, inputs, verdicts, .error = error};
    batch.failed = !fill_batch(&batch, MIN(count, framework->stride)) ||
                   !job_pass_run(runner, &framework->session, &batch.order, &batch.pass, error);
    bool has_run = !batch.failed || (batch.pass.is_cut_short && rigour == RIGOUR_FUZZING);
    bool narrows = has_run && must_narrow(&batch);
    *settled = has_run && !narrows ? settle(&batch) : 0;
    framework->doubt = batch.pass.doubt;
    framework->event_seconds += batch.pass.seconds;
    batch_free(&batch);

    // Where events are found by bisection, or a pass is cheap, a long file would mostly be wasted.
    if (narrows)
        framework->stride = batch.input_count / 2;
    else if (batch.has_hints && !framework->has_warned &&
             !job_is_quick(runner, &framework->session))
        framework->stride = BATCH_MAX_EVENTS;
    else if (*settled < batch.input_count || *settled == framework->stride)
        framework->stride = MIN(2 * MAX(*settled, 1), BATCH_MAX_EVENTS);
    if (narrows)
        return framework_advance(runner, rigour, inputs, count, verdicts, settled, error);
    return !batch.failed && framework_run(runner, rigour, inputs, batch.redo, verdicts, error);
}

bool framework_run(struct runner *runner, enum rigour rigour, const struct input *inputs,
                   size_t count, struct verdict *verdicts, struct error *error)
{
    for (size_t next = 0, settled; next < count; next += settled)
        if (!framework_advance(runner, rigour, inputs + next, count - next, verdicts + next,
                               &settled, error))
            return false;
    return true;
}
