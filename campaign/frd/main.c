#include "campaign/engine.h"
#include "campaign/frd/breeder.h"
#include "campaign/frd/contract.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/inputs.h"
#include "triage/jobs/framework.h"
#include "triage/store.h"

#include <stdlib.h>
#include <string.h>

// A batch is to last this many times as long as the job takes to reach its first event.
#define START_UPS_PER_BATCH 9

#define LEAST_BATCH 64
#define MOST_GROWTH 32

struct fuzzer {
    const char *scratch;
    struct channel channel; // to the campaign; the runner has its own to the job
    struct runner runner;
    struct breeder breeder;

    struct input *inputs; // of the batch: first those from the corpus, then mutants
    size_t input_count, given_count, size;
    size_t wanted; // inputs in the next batch
    uint64_t batches;
    struct environment environment;
    double filled_at; // when the fill last changed, by monotonic_seconds

    uint64_t events; // that are settled
    json_t *told;    // reproducers and their signatures, as keys
};

// So that the count moves on during a long batch.
static bool tend(void *context, struct error *error)
{
    const struct fuzzer *fuzzer = context;
    struct channel_state *state = fuzzer->channel.state;
    uint64_t begun = fuzzer->events + fuzzer->runner.framework->session.progress.count;
    state->inputs = MAX(state->inputs, begun);
    (void)error;
    return true;
}

// Another fill takes a new start, even of a job that forks.
static void choose_environment(struct fuzzer *fuzzer)
{
    const struct job_session *session = &fuzzer->runner.framework->session;
    enum fill fill = fuzzer->environment.fill;
    double now = monotonic_seconds();
    uint64_t batch = fuzzer->channel.state->seed + fuzzer->batches;
    fuzzer->environment = fuzzer->batches++ ? environment_of_batch(batch) : (struct environment){0};
    if (job_is_quick(&fuzzer->runner, session) &&
        now - fuzzer->filled_at < 2 * START_UPS_PER_BATCH * session->start_up)
        fuzzer->environment.fill = fill;
    if (fuzzer->environment.fill != fill || fuzzer->batches == 1)
        fuzzer->filled_at = now;
}

static void add_input(struct fuzzer *fuzzer, struct input input)
{
    *APPEND(fuzzer->inputs, fuzzer->input_count) = input;
    fuzzer->size += input.bytes.size;
}

static bool take_given(struct fuzzer *fuzzer, const char *folder, struct error *error)
{
    struct path_list files = {0};
    bool done = file_list_within(fuzzer->scratch, folder, &files, error);
    for (size_t i = 0; done && i < files.count && fuzzer->size < BATCH_MAX_BYTES; i++) {
        struct input input = {.is_case = true};
        if (file_read(files.paths[i], FUZZ_INPUT_LIMIT, &input.bytes, &(struct error){0}) &&
            breeder_adapt(&fuzzer->breeder, &input, &fuzzer->environment))
            add_input(fuzzer, input);
        else
            buffer_free(&input.bytes);
        done = file_remove(files.paths[i], error);
    }
    path_list_free(&files);
    return done;
}

// The corpus is run first, to learn what it reaches. It has been run before, so mutants of it may
// fill that batch.
static bool fill_batch(struct fuzzer *fuzzer, struct error *error)
{
    choose_environment(fuzzer);
    if (!take_given(fuzzer, ENGINE_INPUTS, error) || !take_given(fuzzer, FRD_ENGINE_INBOX, error))
        return false;
    fuzzer->given_count = fuzzer->input_count;
    for (size_t i = 0; i < fuzzer->given_count; i++)
        breeder_add_parent(&fuzzer->breeder, &fuzzer->inputs[i]);
    if (!fuzzer->breeder.parent_count)
        return fail_unsupported(error, "FRD can carry no case of the corpus");
    while (fuzzer->input_count < fuzzer->given_count + fuzzer->wanted &&
           fuzzer->size < BATCH_MAX_BYTES && !interrupt_pending())
        add_input(fuzzer, breeder_make(&fuzzer->breeder, &fuzzer->environment));
    return true;
}

// A campaign keeps no input beyond its limit, so such a one goes beside the worker's log.
static bool save_apart(const struct fuzzer *fuzzer, const struct input *reproducer,
                       struct finding *finding, struct error *error)
{
    char *path = text_format("%.*s%s", (int)(path_name(fuzzer->scratch) - fuzzer->scratch),
                             fuzzer->scratch, store_case_name(reproducer).text);
    char *message = text_format("%s (it needs the events of %s)", finding->message, path);
    free(finding->message);
    finding->message = message;
    bool done = file_exists(path) || input_write(path, reproducer, error);
    free(path);
    return done;
}

// A case that was confirmed is told once. Other sightings are mostly only counted.
static bool is_worth_telling(struct fuzzer *fuzzer, const struct finding *finding,
                             const struct job_reproducer *known)
{
    struct channel_state *state = fuzzer->channel.state;
    struct tally *tally = tally_find(state->tallies, finding);
    if (known && tally) {
        char *key = text_format("%s %s", store_case_name(&known->input).text, finding->signature);
        if (!json_object_get(fuzzer->told, key))
            tally->wanted = true;
        json_object_set_new_nocheck(fuzzer->told, key, json_true());
        free(key);
    }
    return tally_sighting(state->tallies, finding, state->size);
}

// A finding is told with the case that was confirmed, not with the one that its line points to.
static bool report(struct fuzzer *fuzzer, struct finding *finding, const struct input *input,
                   struct error *error)
{
    struct channel_state *state = fuzzer->channel.state;
    const struct job_reproducer *known = framework_reproducer(fuzzer->runner.framework, finding);
    if (known && known->input.bytes.size <= FUZZ_INPUT_LIMIT)
        input = &known->input;
    else if (known && !save_apart(fuzzer, &known->input, finding, error))
        return false;
    state->size = MIN(input->bytes.size, FUZZ_INPUT_LIMIT);
    if (!is_worth_telling(fuzzer, finding, known))
        return true;
    memcpy(state->input, input->bytes.bytes, state->size);
    snprintf(state->event, sizeof state->event, "%s",
             (known ? known->event : finding->event) ?: "");
    state->environment = (struct environment){0};
    if (finding->faults && !environment_inject(&state->environment, finding->faults, error))
        return false;
    state->fired = (1U << state->environment.fault_count) - 1;
    return channel_send_finding(&fuzzer->channel, finding, error);
}

static bool keep(struct fuzzer *fuzzer, const struct input *input, struct error *error)
{
    struct input plain;
    breeder_add_parent(&fuzzer->breeder, input);
    bool done = input_vary(input, &(struct environment){0}, &plain, error);
    char *path =
        text_format("%s/" FRD_ENGINE_QUEUE "/%s", fuzzer->scratch, store_case_name(&plain).text);
    done = done && file_write(path, plain.bytes.bytes, plain.bytes.size, error);
    free(path);
    buffer_free(&plain.bytes);
    return done;
}

static bool take_verdict(struct fuzzer *fuzzer, size_t index, struct verdict *verdict,
                         struct error *error)
{
    struct channel_state *state = fuzzer->channel.state;
    const struct input *input = &fuzzer->inputs[index];
    fuzzer->events += verdict->events;
    state->inputs = MAX(state->inputs, fuzzer->events);
    state->launches += verdict->launches;
    state->given_fired |= fuzzer->runner.channel.state->given_fired;
    for (size_t i = 0; i < verdict->features.count; i++)
        state->edges += verdict->features.items[i] < FIRST_HEADROOM_FEATURE;
    bool done = true;
    for (size_t i = 0; done && i < verdict->finding_count; i++)
        done = report(fuzzer, &verdict->findings[i], input, error);
    return done && (!verdict->features.count || verdict_error(verdict) ||
                    index < fuzzer->given_count || keep(fuzzer, input, error));
}

static bool run_batch(struct fuzzer *fuzzer, struct error *error)
{
    size_t count = fuzzer->input_count;
    struct verdict *verdicts = memory_allocate(count, sizeof *verdicts);
    bool done = true;
    for (size_t next = 0, settled; done && next < count;) {
        done = framework_advance(&fuzzer->runner, RIGOUR_FUZZING, fuzzer->inputs + next,
                                 count - next, verdicts + next, &settled, error);
        for (; settled; settled--, next++)
            done = take_verdict(fuzzer, next, &verdicts[next], done ? error : &(struct error){0}) &&
                   done;
        memcpy(fuzzer->channel.state->gauges, fuzzer->runner.channel.state->gauges,
               sizeof fuzzer->channel.state->gauges);
    }
    for (size_t i = 0; i < count; i++) {
        verdict_free(&verdicts[i]);
        buffer_free(&fuzzer->inputs[i].bytes);
    }
    free(verdicts);
    return done;
}

// A small batch lets what was learnt be used sooner, so it grows only as far as it must.
static void resize_batch(struct fuzzer *fuzzer, double event_seconds)
{
    const struct job_session *session = &fuzzer->runner.framework->session;
    double count = (double)fuzzer->input_count;
    double wanted = START_UPS_PER_BATCH * session->lead * count / MAX(event_seconds, 1e-3);
    fuzzer->wanted =
        (size_t)MAX(MIN(MIN(wanted, MOST_GROWTH * count), BATCH_MAX_EVENTS), LEAST_BATCH);
    if (!job_is_quick(&fuzzer->runner, session) || !(fuzzer->batches & (fuzzer->batches - 1)))
        printf("batch %" PRIu64 ": %zu cases in %.1f s, after %.1f s of start-up. So far %" PRIu64
               " starts, and %" PRIu64 " cases left out that FRD cannot carry\n",
               fuzzer->batches, fuzzer->input_count, event_seconds, session->lead, session->starts,
               fuzzer->breeder.left_out);
    fflush(stdout);
    fuzzer->input_count = fuzzer->size = 0;
}

static bool fuzz(struct fuzzer *fuzzer, struct error *error)
{
    char *queue = path_join(fuzzer->scratch, FRD_ENGINE_QUEUE);
    bool done = file_make_folder(queue, error) && runner_start(&fuzzer->runner, error);
    free(queue);
    if (done)
        fuzzer->runner.channel.state->measures = true;
    while (done && !interrupt_pending()) {
        double before = fuzzer->runner.framework->event_seconds;
        done = fill_batch(fuzzer, error) && run_batch(fuzzer, error);
        resize_batch(fuzzer, fuzzer->runner.framework->event_seconds - before);
    }
    return interrupt_pending();
}

int main(int count, char **arguments)
{
    json_t *json = count == 4 ? json_loads(arguments[1], 0, NULL) : NULL;
    struct target target = target_from_json(json);
    struct fuzzer fuzzer = {.wanted = 4 * LEAST_BATCH, .told = json_object()};
    struct error error;
    if (!target_is_job(&target) && !fail(&error, "only quench fuzz can run this program"))
        return error_report(&error);
    if (!channel_open(&fuzzer.channel, arguments[2], &error))
        return error_report(&error);
    interrupt_catch();
    target.input_seconds = json_number_value(json_object_get(json, "input_seconds"));
    fuzzer.scratch = arguments[3];
    fuzzer.channel.state->detectors = JOB_DETECTORS;
    fuzzer.breeder.random.state = fuzzer.channel.state->seed;
    fuzzer.runner = (struct runner){.target = &target,
                                    .wants_notes = true,
                                    .wants_features = true,
                                    .tend = tend,
                                    .context = &fuzzer};
    bool done = fuzz(&fuzzer, &error);
    if (!done)
        fuzzer.channel.state->failure = error;
    runner_close(&fuzzer.runner);
    breeder_free(&fuzzer.breeder);
    free(fuzzer.inputs);
    json_decref(fuzzer.told);
    channel_close(&fuzzer.channel);
    target_free(&target);
    json_decref(json);
    return done ? EXIT_CLEAN : (int)error.status;
}
