#include "triage/replay_session.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/notices.h"
#include "triage/goal.h"
#include "triage/inputs.h"
#include "triage/jobs/file.h"
#include "triage/replays.h"
#include "triage/sequence.h"

#include <stdlib.h>
#include <xxhash.h>

#define EXPLAINING_SECONDS 120

// A task, while it runs.
struct visit {
    struct replay_session *session;
    struct replay_task *task;
    struct listed_file *file; // the one that is being read
    struct input_walk walk;
    struct sequence sequence;
    json_t *told; // so that an event that runs twice is told once
};

static bool find_needs(struct replay_session *session, const struct input *input,
                       struct observation *observation, struct error *error)
{
    if (!policy_shows(session->replay->policy, &observation->finding))
        return true;
    struct input varied;
    bool done = input_vary(input, &observation->environment, &varied, error) &&
                needs_find(&session->needs, &varied, &observation->finding, error);
    buffer_free(&varied.bytes);
    return done;
}

static bool explain_once(struct replay_session *session, const struct input *input,
                         struct observation *observation, struct error *error)
{
    const struct finding *finding = &observation->finding;
    const json_t *earlier = json_object_get(session->explained, finding->signature);
    if (!session->replay->explains || !policy_shows(session->replay->policy, finding) ||
        (earlier && json_integer_value(earlier) <= finding->severity))
        return true;
    json_object_set_new_nocheck(session->explained, finding->signature,
                                json_integer(finding->severity));
    struct input varied;
    bool done =
        input_vary(input, &observation->environment, &varied, error) &&
        explain(&session->explainer, &(struct sample){&varied, finding, &observation->proof},
                EXPLAINING_SECONDS, &observation->explanation, error);
    buffer_free(&varied.bytes);
    return done;
}

static bool look_into(struct replay_session *session, const struct input *input,
                      struct observation *seen, struct error *error)
{
    if (!find_needs(session, input, seen, error) || !explain_once(session, input, seen, error))
        return false;
    nan_tracer_explain(&session->tracer, session->runner.target, input, &seen->environment,
                       &seen->finding);
    return true;
}

// Leaves a new yield at the end of the task's. `events` gets the number that ran.
static bool examine(struct visit *visit, const struct input *input, size_t *events,
                    struct error *error)
{
    struct replay_session *session = visit->session;
    const struct replay *replay = session->replay;
    struct replay_task *task = visit->task;
    struct experiment *experiment = &APPEND(task->yields, task->yield_count)->experiment;
    *experiment = (struct experiment){
        .policy = replay->policy, .schedules = replay->schedules, .oracle = replay->oracle};
    struct verdict verdict;
    bool done = runner_experiment(&session->runner, input, experiment, &verdict, error) ||
                fail_within(error, "%s", visit->file->path);
    for (size_t i = 0; i < experiment->observation_count; i++) {
        struct observation *seen = &experiment->observations[i];
        seen->finding.input = text_copy(visit->file->path);
        visit->file->failed |= seen->finding.severity == SEVERITY_ERROR;
        done = done && look_into(session, input, seen, error);
    }
    firings_name_input(&task->firings, visit->file->path);
    *events = verdict.events;
    visit->file->events += verdict.events;
    task->launches += verdict.launches;
    verdict_free(&verdict);
    return done;
}

static bool visit_bytes(void *context, const char *path, const struct input *input,
                        struct error *error)
{
    (void)path;
    struct visit *visit = context;
    const struct replay *replay = visit->session->replay;
    struct input adjusted = *input;
    return replay->adjust(replay->context, &adjusted.environment, error) &&
           examine(visit, &adjusted, &(size_t){0}, error);
}

// An error ends a case, so the events after it run again as a case of their own.
static bool replay_case(struct visit *visit, struct fuzz_case rest, struct error *error)
{
    struct input input = {.is_case = true};
    bool done = true;
    while (done && rest.event_count) {
        size_t count;
        case_encode(&rest, &input.bytes);
        done = examine(visit, &input, &count, error);
        count = MIN(count, rest.event_count);
        rest.events += count;
        rest.event_count -= count;
    }
    buffer_free(&input.bytes);
    return done;
}

static json_t *event_to_json(const struct incident *incident, size_t place)
{
    const struct event *event = &incident->ran->events[place];
    const struct whence *whence = &incident->whences[place];
    return json_pack("{so so sI sI so}", "input", json_text(whence->file), "index",
                     json_unsigned(whence->index), "run", (json_int_t)event->run, "lumi",
                     (json_int_t)event->lumi, "event", json_unsigned(event->number));
}

static json_t *guilty_to_json(const struct incident *incident)
{
    const struct guilt *guilt = incident->guilt;
    struct origin origin = origin_of(incident->file, 0);
    json_t *json = event_to_json(incident, guilt->events[guilt->count - 1]), *after = json_array();
    for (size_t i = 0; guilt->repeats && i + 1 < guilt->count; i++)
        json_array_append_new(after, event_to_json(incident, guilt->events[i]));
    json_t *process = origin.process_id ? origin_to_json(&origin) : json_null();
    json_object_del(process, "file");
    json_object_del(process, "index");
    json_object_update_new(
        json,
        json_pack("{so so so so ss sn sn}", "process", process, "signature",
                  json_text(incident->finding->signature), "alone",
                  guilt->repeats ? json_boolean(guilt->count == 1) : json_null(), "after", after,
                  "fill", fill_names[incident->ran->environment.fill], "reproducer", "replay"));
    return json;
}

static bool keep_reproducer(const struct replay_session *session, const struct incident *incident,
                            const struct input *input, json_t *guilty, struct error *error)
{
    const struct event *event = &incident->ran->events[incident->ran->event_count - 1];
    char *path = text_format("%s/" REPLAY_REPRODUCERS "/run%06" PRIu32 "_ls%04" PRIu32
                             "_event%" PRIu64 "_%08" PRIx32 ".case",
                             session->replay->folder, EVENT_ID(event),
                             XXH32(input->bytes.bytes, input->bytes.size, 0));
    char *command = target_replay_command(session->runner.target, path, incident->finding->kind);
    bool done = input_write(path, input, error);
    if (done)
        json_object_update_new(guilty, json_pack("{so so}", "reproducer", json_text(path), "replay",
                                                 json_text(command)));
    free(command);
    free(path);
    return done;
}

// Adds the record for the yield's next observation.
static bool record(const struct visit *visit, const struct incident *incident, struct yield *yield,
                   struct error *error)
{
    json_t *guilty = incident->guilt ? guilty_to_json(incident) : json_null();
    json_array_append_new(yield->guilty, guilty);
    if (!incident->guilt || !visit->session->replay->folder)
        return true;
    struct input input = guilt_reproducer(incident->guilt, incident->ran);
    bool done = keep_reproducer(visit->session, incident, &input, guilty, error);
    buffer_free(&input.bytes);
    return done;
}

// An error is told once for each event, and anything else once for each file.
static bool is_news(struct visit *visit, const struct incident *incident)
{
    const struct finding *finding = incident->finding;
    char *of_file = text_format("%s\n%s", finding->signature, incident->file);
    char *of_event = text_format("%s\n%" PRIu64, of_file,
                                 incident->whences[incident->ran->event_count - 1].index);
    bool is_error = finding->severity == SEVERITY_ERROR;
    bool told = json_object_get(visit->told, is_error ? of_event : of_file);
    json_object_set_new_nocheck(visit->told, is_error ? of_event : of_file, json_true());
    json_object_set_new_nocheck(visit->told, of_file, json_true());
    free(of_event);
    free(of_file);
    return !told;
}

static bool take_incident(void *context, const struct incident *incident, struct error *error)
{
    struct visit *visit = context;
    struct replay_task *task = visit->task;
    if (!is_news(visit, incident))
        return true;
    for (size_t i = 0; i < task->file_count; i++)
        task->files[i].failed |=
            task->files[i].path == incident->file && incident->finding->severity == SEVERITY_ERROR;
    struct yield *yield = APPEND(task->yields, task->yield_count);
    struct observation *seen =
        APPEND(yield->experiment.observations, yield->experiment.observation_count);
    *seen = (struct observation){.finding = finding_copy(incident->finding),
                                 .environment = incident->ran->environment};
    seen->varied = seen->environment.fill != visit->sequence.environment.fill;
    seen->finding.input = text_copy(incident->file);
    yield->guilty = json_array();
    bool done = record(visit, incident, yield, error);
    if (done && incident->guilt && incident->guilt->repeats) {
        struct input input = guilt_reproducer(incident->guilt, incident->ran);
        done = look_into(visit->session, &input, seen, error);
        buffer_free(&input.bytes);
    }
    return done;
}

static bool examine_alone(struct visit *visit, struct fuzz_case alone, struct whence whence,
                          struct error *error)
{
    guilt_clear_target(&visit->session->runner);
    bool done = replay_case(visit, alone, error);
    struct yield *yield = &visit->task->yields[visit->task->yield_count - 1];
    yield->guilty = json_array();
    for (size_t i = 0; done && i < yield->experiment.observation_count; i++) {
        const struct observation *seen = &yield->experiment.observations[i];
        struct guilt guilt = {.events = &(size_t){0}, .count = 1, .repeats = true};
        bool is_guilty = seen->finding.severity == SEVERITY_ERROR &&
                         policy_shows(visit->session->replay->policy, &seen->finding);
        alone.environment = goal_environment(seen, seen->environment);
        struct incident incident = {&seen->finding, whence.file, &alone, &whence,
                                    is_guilty ? &guilt : NULL};
        is_news(visit, &incident);
        done = record(visit, &incident, yield, error);
    }
    return done;
}

// Experiments compare whole runs, and injected faults count their calls from the start of an input.
// With either, each event also runs by itself.
static bool wants_each_alone(const struct replay_session *session,
                             const struct environment *environment)
{
    const struct replay *replay = session->replay;
    struct experiment experiment = {.schedules = replay->schedules, .oracle = replay->oracle};
    return experiment_compares(&experiment, environment) || replay->explains ||
           session->runner.target->inject;
}

static bool visit_events(void *context, const char *path, struct fuzz_case *input,
                         struct error *error)
{
    struct visit *visit = context;
    const struct replay *replay = visit->session->replay;
    for (size_t i = 0; i < input->event_count; i++)
        visit->task->saw_data |= event_size(&input->events[i]) > 0;
    if (!replay->adjust(replay->context, &input->environment, error))
        return false;
    if (visit->walk.is_case)
        return replay_case(visit, *input, error);

    (void)path;
    struct whence whence = {visit->file->path, visit->walk.origin.index};
    visit->sequence.environment = input->environment;
    visit->sequence.repeats = wants_each_alone(visit->session, &input->environment);
    visit->file->events += !visit->sequence.repeats;
    return (!visit->sequence.repeats || examine_alone(visit, *input, whence, error)) &&
           sequence_add(&visit->sequence, input->events, whence, error);
}

bool replay_session_run(struct replay_session *session, struct replay_task *task,
                        struct error *error)
{
    const struct replay *replay = session->replay;
    task->unreadable = json_array();
    task->notices = notices_new();
    session->runner.firings = &task->firings;
    struct visit visit = {.session = session,
                          .task = task,
                          .walk = {.visit = visit_events,
                                   .visit_bytes = replay->takes_bytes ? visit_bytes : NULL,
                                   .context = &visit,
                                   .collection = replay->collection,
                                   .unreadable = task->unreadable,
                                   .notices = task->notices},
                          .sequence = {.runner = &session->runner,
                                       .policy = replay->policy,
                                       .context = &visit,
                                       .tell = take_incident},
                          .told = json_object()};
    visit.walk.admits = target_is_job(session->runner.target) ? job_can_carry_case : NULL;
    bool done = true;
    for (size_t i = 0; done && i < task->file_count; i++) {
        visit.file = &task->files[i];
        visit.walk.as_in_folder = !visit.file->named;
        done = inputs_walk(&visit.walk, visit.file->path, error);
    }
    // A file of one event has had all its runs.
    if (done && !(visit.sequence.repeats && task->file_count == 1 && task->files->events == 1))
        done = sequence_finish(&visit.sequence, error);
    task->launches += visit.sequence.repeats ? 0 : visit.sequence.launches;
    task->status = visit.walk.status;
    sequence_free(&visit.sequence);
    json_decref(visit.told);
    return done;
}

void replay_session_open(struct replay_session *session, const struct replay *replay,
                         const struct target *target)
{
    *session = (struct replay_session){
        .replay = replay,
        .runner = {.target = target, .wants_notes = replay->policy->shows_notes},
        .needs.target = target,
        .explainer.target = target,
        .explained = json_object()};
}

void replay_session_close(struct replay_session *session)
{
    runner_close(&session->runner);
    needs_close(&session->needs);
    explainer_close(&session->explainer);
    json_decref(session->explained);
    nan_tracer_close(&session->tracer);
}

void replay_task_free(struct replay_task *task)
{
    for (size_t i = 0; i < task->yield_count; i++) {
        experiment_clear(&task->yields[i].experiment);
        json_decref(task->yields[i].guilty);
    }
    free(task->yields);
    free(task->files);
    json_decref(task->unreadable);
    json_decref(task->notices);
    firings_free(&task->firings);
    *task = (struct replay_task){0};
}
