#include "triage/runner.h"

#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/gpu/sanitizer.h"
#include "triage/host_crash.h"
#include "triage/inputs.h"
#include "triage/jobs/foresight.h"
#include "triage/jobs/framework.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define POLL_NANOSECONDS 50000000

// A start that takes longer than this is compiling.
#define WARM_START_SECONDS 5

// For a process under compute-sanitizer to end, and that to write its log.
#define DISMISSAL_SECONDS 60

struct serial_runner {
    struct target target; // owns only its name
    struct runner runner;
};

bool report_to_finding(const struct report *report, struct finding *finding, bool *explained,
                       struct error *error)
{
    *explained = true;
    if (report->kind == REPORT_REFUSAL)
        return fail_unsupported(error, "unsupported by the virtual GPU: %s", report->text);
    if (report->kind == REPORT_FINDING) {
        *finding = finding_copy(&report->finding);
        return true;
    }
    *explained = host_crash_read(report->text, report->overrun, finding);
    finding->event = text_copy(report->finding.event);
    finding->faults = text_copy(report->finding.faults);
    return true;
}

static bool take_report(void *context, const struct report *report, struct error *error)
{
    struct verdict *verdict = context;
    struct finding finding;
    bool explained;
    if (!report_to_finding(report, &finding, &explained, error))
        return false;
    *APPEND(verdict->findings, verdict->finding_count) = finding;
    return true;
}

bool runner_tend_nothing(void *context, struct error *error)
{
    (void)context, (void)error;
    return true;
}

bool runner_poll(struct runner *runner)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += POLL_NANOSECONDS;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    return sem_timedwait(&runner->channel.state->ready, &limit) == 0 ||
           process_wait(&runner->process, 0);
}

void runner_tell_of_compiling(const struct runner *runner, double since, bool starting, bool *told)
{
    if (*told || runner->tend || !(starting || runner->channel.state->compilations > 0) ||
        monotonic_seconds() < since + WARM_START_SECONDS)
        return;
    fputs("quench: compiling the kernels, which are kept for next time\n", stderr);
    *told = true;
}

static bool wait_for_program(struct runner *runner, bool starting, struct error *error)
{
    double start = monotonic_seconds();
    for (bool told = false;; target_watch(runner->target, &runner->channel)) {
        if (runner->tend && !runner->tend(runner->context, error))
            return false;
        runner_tell_of_compiling(runner, start, starting, &told);
        if (interrupt_pending() || runner_poll(runner))
            break;
    }
    if (runner->process.signal == SIGTERM)
        interrupt_await();
    return !interrupt_pending() || fail_unsupported(error, "interrupted");
}

static bool wait_for_start(struct runner *runner, struct error *error)
{
    struct verdict early = {0};
    bool done =
        wait_for_program(runner, true, error) &&
        channel_receive(&runner->channel, take_report, &early, error) &&
        (target_check(&runner->channel, error) ||
         (verdict_error(&early) && fail_within(error, "%s", verdict_error(&early)->signature))) &&
        (runner->process.running ||
         fail_unsupported(error, "%s ended before its first input, with status %d%s",
                          runner->target->name, runner->process.status,
                          runner->target->program.count ? "; is it linked dynamically?" : ""));
    if (runner->has_started)
        verdict_free(&early);
    else
        runner->early = early;
    runner->has_started = true;
    runner->detectors = runner->channel.state->detectors;
    return done;
}

bool runner_start(struct runner *runner, struct error *error)
{
    if (!runner->folder && !(runner->folder = file_make_temporary_folder(error)))
        return false;
    if (target_is_job(runner->target))
        return framework_open(runner, error);
    struct path_list words = {0}, environment = {0};
    char *folder = path_join(runner->folder, "channel");
    const char *tool = runner->target->placement.sanitizer;
    channel_close(&runner->channel);
    bool done = channel_create(&runner->channel, folder, error) &&
                target_command(runner->target, "replay", folder, &words, error) &&
                target_environment(runner->target, folder, &environment, error) &&
                (!tool || sanitizer_wrap(tool, folder, &words, &environment, error));
    struct process_settings settings = {.arguments = path_list_words(&words),
                                        .environment = path_list_words(&environment),
                                        .input = "/dev/null",
                                        .output = runner->tend ? "/dev/null" : NULL,
                                        .errors = runner->tend ? "/dev/null" : NULL,
                                        .own_group = true};
    done =
        done && process_start(&settings, &runner->process, error) && wait_for_start(runner, error);
    if (!done && tool && runner->channel.state && target_check(&runner->channel, error))
        sanitizer_explain(folder, error);
    path_list_free(&environment);
    path_list_free(&words);
    free(folder);
    return done;
}

bool runner_open(struct runner *runner, const struct target *target, struct error *error)
{
    *runner = (struct runner){.target = target};
    return runner_start(runner, error);
}

void runner_stop(struct runner *runner)
{
    process_stop(&runner->process, SIGKILL, 0);
    if (runner->serial)
        process_stop(&runner->serial->runner.process, SIGKILL, 0);
}

// A framework job has a new process for each run anyway.
void runner_renew(struct runner *runner)
{
    if (runner->framework)
        return;
    runner_stop(runner);
    verdict_free(&runner->early);
    runner->has_started = false;
}

static void release(struct runner *runner)
{
    struct error error;
    foresight_free(runner->foresight);
    framework_close(runner->framework);
    channel_close(&runner->channel);
    if (runner->folder && !file_remove(runner->folder, &error))
        error_report(&error);
    free(runner->folder);
    verdict_free(&runner->early);
}

void runner_close(struct runner *runner)
{
    runner_stop(runner);
    if (runner->serial) {
        release(&runner->serial->runner);
        free(runner->serial->target.name);
        free(runner->serial);
    }
    release(runner);
    *runner = (struct runner){0};
}

// The first run of an input may need its result; every later one does, and is quiet.
enum purpose { RUN_ONCE, RUN_FIRST, RUN_AGAIN };

static bool request(struct runner *runner, const struct input *input, enum purpose purpose,
                    struct error *error)
{
    struct channel_state *state = runner->channel.state;
    char *path = path_join(runner->channel.folder, CHANNEL_INPUT);
    bool done = input_write(path, input, error);
    free(path);
    state->wants_notes = runner->wants_notes;
    state->wants_features = runner->wants_features;
    state->wants_result = purpose != RUN_ONCE;
    state->quiet = purpose == RUN_AGAIN;
    state->compile_microseconds = 0;
    if (done)
        sem_post(&state->request);
    return done;
}

static bool take_result(const struct channel *channel, struct result *result, struct error *error)
{
    char *path = path_join(channel->folder, CHANNEL_RESULT);
    bool done = result_read(path, result, error) && file_remove(path, error);
    free(path);
    return done;
}

static bool run_job(struct runner *runner, const struct input *input, enum purpose purpose,
                    struct verdict *verdict, struct error *error)
{
    if (foresight_take(runner->foresight, input, verdict))
        return true;
    struct firings *firings = runner->firings;
    runner->firings = purpose == RUN_AGAIN ? NULL : firings;
    bool done = framework_run(runner, RIGOUR_EXACT, input, 1, verdict, error);
    runner->firings = firings;
    return done;
}

static bool hear_sanitizer(struct runner *runner, struct verdict *verdict, struct error *error)
{
    runner->channel.state->dismissed = true;
    sem_post(&runner->channel.state->request);
    process_wait(&runner->process, DISMISSAL_SECONDS);
    runner_stop(runner);
    return sanitizer_read(runner->channel.folder, runner->target->placement.venue, verdict, error);
}

static bool run(struct runner *runner, const struct input *input, enum purpose purpose,
                struct verdict *verdict, struct error *error)
{
    *verdict = (struct verdict){0};
    if (!runner->process.running && !runner_start(runner, error))
        return false;
    if (runner->framework)
        return run_job(runner, input, purpose, verdict, error);
    *verdict = runner->early;
    runner->early = (struct verdict){0};
    struct channel *channel = &runner->channel;
    uint64_t events = channel->state->events, launches = channel->state->launches;
    if (!request(runner, input, purpose, error) || !wait_for_program(runner, false, error) ||
        !target_check(channel, error) || !channel_send_death(channel, error) ||
        !channel_receive(channel, take_report, verdict, error) ||
        (purpose != RUN_ONCE && !take_result(channel, &verdict->result, error)))
        return false;
    verdict->events = MAX(channel->state->events - events, 1);
    verdict->launches = channel->state->launches - launches;
    if (runner->wants_features)
        verdict->features = feature_set_take(&channel->state->features);
    verdict->status = channel->state->status;
    runner->compile_seconds += (double)channel->state->compile_microseconds / 1e6;
    verdict->disturbed = channel->state->fired;
    verdict->objections = channel->state->objections;
    verdict->gained = channel->state->gained;
    if (runner->firings && purpose != RUN_AGAIN)
        firings_add_input(runner->firings, channel->state);
    if (!runner->process.running && !verdict_error(verdict) && !channel->state->faulted)
        return fail_unsupported(error, "the target ended between inputs, with status %d",
                                runner->process.status);
    return !runner->target->placement.sanitizer || hear_sanitizer(runner, verdict, error);
}

bool runner_run(struct runner *runner, const struct input *input, struct verdict *verdict,
                struct error *error)
{
    return run(runner, input, RUN_ONCE, verdict, error);
}

bool runner_run_many(struct runner *runner, const struct input *inputs, size_t count,
                     struct verdict *verdicts, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        verdicts[i] = (struct verdict){0};
    if (target_is_job(runner->target))
        return runner_start(runner, error) &&
               framework_run(runner, RIGOUR_EXACT, inputs, count, verdicts, error);
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = runner_run(runner, &inputs[i], &verdicts[i], error);
    return done;
}

bool runner_is_quick(const struct runner *runner)
{
    return !runner->framework || job_is_quick(runner, &runner->framework->session);
}

bool runner_run_under(struct runner *runner, const struct input *input,
                      const struct environment *environment, struct verdict *verdict,
                      struct error *error)
{
    struct input varied;
    *verdict = (struct verdict){0};
    bool done = input_vary(input, environment, &varied, error) &&
                run(runner, &varied, RUN_AGAIN, verdict, error);
    buffer_free(&varied.bytes);
    return done;
}

static bool run_again(void *context, const struct environment *environment, struct verdict *verdict,
                      struct error *error)
{
    const struct job *job = context;
    return runner_run_under(job->runner, job->input, environment, verdict, error);
}

static bool run_serial(void *context, const struct environment *environment,
                       struct verdict *verdict, struct error *error)
{
    const struct job *job = context;
    struct job serial = {&job->runner->serial->runner, job->input};
    *verdict = (struct verdict){0};
    return ((serial.runner->process.running || runner_start(serial.runner, error)) &&
            (!serial.runner->detectors == !job->runner->detectors ||
             fail(error, "one build takes events, and the other bytes")) &&
            run_again(&serial, environment, verdict, error)) ||
           fail_within(error, "the serial build");
}

struct builds runner_builds(struct job *job)
{
    struct runner *runner = job->runner;
    char *path = runner->serial ? NULL : target_find_serial(runner->target);
    if (path) {
        struct serial_runner *serial = runner->serial = memory_allocate(1, sizeof *serial);
        serial->target = *runner->target;
        serial->target.name = path;
        serial->runner = (struct runner){
            .target = &serial->target, .tend = runner->tend, .context = runner->context};
    }
    return (struct builds){{run_again, job}, {runner->serial ? run_serial : NULL, job}};
}

// No schedule, fill or fusing can be chosen on a chip, but each run there has a schedule of its
// own.
static bool repeat(struct experiment *experiment, const struct environment *own,
                   struct error *error)
{
    bool done = true, failed = false;
    for (; done && !failed && experiment->runs < experiment->schedules; experiment->runs++) {
        struct verdict verdict;
        done = experiment->subject.run(experiment->subject.context, own, &verdict, error);
        failed = verdict_error(&verdict);
        experiment_observe(experiment, own, &verdict);
        verdict_free(&verdict);
    }
    return done;
}

bool runner_experiment(struct runner *runner, const struct input *input,
                       struct experiment *experiment, struct verdict *verdict, struct error *error)
{
    struct environment own;
    *verdict = (struct verdict){0};
    if (!input_environment(input, &own, error))
        return false;
    bool done = run(runner, input, experiment_compares(experiment, &own) ? RUN_FIRST : RUN_ONCE,
                    verdict, error);
    struct builds builds = runner_builds(&(struct job){runner, input});
    experiment->subject = builds.device;
    experiment->serial = builds.serial;
    experiment_observe(experiment, &own, verdict);
    done = done && (runner->target->placement.venue == VENUE_VIRTUAL
                        ? experiment_run(experiment, &own, verdict, error)
                        : repeat(experiment, &own, error));
    experiment->subject = experiment->serial = (struct subject){0};
    return done;
}
