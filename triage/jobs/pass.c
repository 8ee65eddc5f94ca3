#include "triage/jobs/pass.h"

#include "core/interrupt.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define START_UP_LIMIT_SECONDS 900
#define SPOILT_EVENT_SECONDS 10 // after a hidden error, which may leave the host in a loop
#define QUICK_SECONDS 0.25
#define CREDITS_LIMIT ((size_t)4 << 30)
#define QUOTED_OUTPUT 400

bool job_session_open(struct runner *runner, struct job_session *session, struct error *error)
{
    *session = (struct job_session){.output = -1, .shortest_lead = INFINITY};
    char *folder = path_join(runner->folder, "channel"), *output = path_join(folder, JOB_OUTPUT);
    bool done = progress_open(&session->progress, runner->target->progress, error) &&
                channel_create(&runner->channel, folder, error) &&
                ((session->output = open(output, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0 ||
                 fail_errno(error, "%s: cannot write", output));
    if (done) {
        struct channel_state *state = runner->channel.state;
        snprintf(state->job.progress, sizeof state->job.progress, "%s", runner->target->progress);
        state->job.command = getpid();
        state->detectors = JOB_DETECTORS;
    }
    free(output);
    free(folder);
    return done;
}

void job_session_close(struct job_session *session)
{
    progress_close(&session->progress);
    if (session->output >= 0)
        close(session->output);
    free(session->path);
}

static bool is_serving(const struct runner *runner)
{
    return runner->process.running && runner->channel.state->job.server;
}

bool job_is_quick(const struct runner *runner, const struct job_session *session)
{
    return is_serving(runner) && session->shortest_lead < QUICK_SECONDS;
}

// A server has the file's name already. With no events, the file is empty.
static bool write_file(struct runner *runner, struct job_session *session,
                       const struct job_order *order, struct error *error)
{
    struct frd_file file = {0};
    if (is_serving(runner) || !order->count)
        file = (struct frd_file){.run = session->run, .lumi = session->lumi};
    char *folder = path_join(runner->folder, "files");
    struct stat status;
    bool done = job_events_to_frd(order->events, order->count, &file, error) &&
                file_make_folder(folder, error) &&
                (!session->path || file_remove(session->path, error));
    if (done) {
        free(session->path);
        done = (session->path = frd_save(&file, folder, error)) &&
               (stat(session->path, &status) == 0 ||
                fail_errno(error, "%s: cannot open", session->path));
    }
    if (done) {
        session->run = file.run;
        session->lumi = file.lumi;
        runner->channel.state->job.run = (struct job_run){
            .device = status.st_dev, .inode = status.st_ino, .forgives = order->forgives};
    }
    buffer_free(&file.bytes);
    free(folder);
    return done;
}

static bool start(struct runner *runner, struct job_session *session, struct error *error)
{
    struct channel_state *state = runner->channel.state;
    struct path_list words = {0}, environment = {0};
    char *output = path_join(runner->channel.folder, JOB_OUTPUT);
    sem_init(&state->ready, true, 0);
    sem_init(&state->request, true, 0);
    state->job.server = 0;
    session->fill = state->environment.fill;
    session->starts++;
    target_program_words(runner->target, session->path, &words);
    bool done = target_environment(runner->target, runner->channel.folder, &environment, error);
    path_list_add(&environment, "PYTHONUNBUFFERED=1");
    struct process_settings settings = {.arguments = path_list_words(&words),
                                        .environment = path_list_words(&environment),
                                        .input = "/dev/null",
                                        .output = output,
                                        .errors = output,
                                        .append = true,
                                        .own_group = true};
    done = done && process_start(&settings, &runner->process, error);
    path_list_free(&environment);
    path_list_free(&words);
    free(output);
    return done;
}

// Faults count the calls of the start-up too, and it has filled its memory already.
static bool begin(struct runner *runner, struct job_session *session, const struct job_order *order,
                  struct error *error)
{
    struct channel_state *state = runner->channel.state;
    state->environment = order->environment;
    if (runner->target->inject &&
        !environment_inject(&state->environment, runner->target->inject, error))
        return false;
    state->job.may_fork = !state->environment.fault_count;
    if (!state->job.may_fork || state->environment.fill != session->fill ||
        order->run != session->run)
        runner_stop(runner);
    if (!write_file(runner, session, order, error))
        return false;
    (void)!ftruncate(session->output, 0);
    progress_restart(&session->progress, 0);
    state->wants_notes = runner->wants_notes;
    state->wants_features = runner->wants_features;
    state->faulted = state->child_crashed = false;
    state->process = state->compilations = state->overrun = 0;
    state->compile_microseconds = state->event_index = 0;
    state->fired = 0;
    state->consequence[0] = 0;
    state->started = state->job.run.began = monotonic_seconds();
    return is_serving(runner) ? sem_post(&state->request) == 0 : start(runner, session, error);
}

static uint32_t count_lines(const struct runner *runner, struct job_session *session)
{
    uint64_t opened_at = runner->channel.state->job.run.opened_at;
    if (!opened_at)
        return 0;
    session->progress.offset = MAX(session->progress.offset, opened_at - 1);
    return progress_count(&session->progress, session->output);
}

struct watch {
    uint64_t progress;
    double first_work; // by monotonic_seconds
};

// The time of an event counts from its line. Without lines, any work that is queued is progress, as
// long as the file's events have time left between them.
static void watch_progress(struct runner *runner, struct job_session *session, size_t count,
                           struct watch *watch)
{
    struct channel_state *state = runner->channel.state;
    struct target limits = *runner->target;
    double now = monotonic_seconds();
    uint32_t lines = count_lines(runner, session);
    uint64_t queued = session->has_lines ? 0 : state->job.run.queued;
    if (!queued)
        watch->first_work = now;
    double worked = now - watch->first_work - (double)state->compile_microseconds / 1e6;
    uint64_t progress = lines ? ~(uint64_t)lines : queued;
    if (progress != watch->progress && !state->overrun &&
        (lines || worked < limits.input_seconds * (double)count))
        state->started = now;
    watch->progress = progress;
    if (!progress)
        limits.input_seconds += session->has_worked && state->job.run.opened_at
                                    ? 2 * session->longest_lead + session->start_up
                                    : START_UP_LIMIT_SECONDS;
    if (state->faulted)
        limits.input_seconds = MIN(limits.input_seconds, SPOILT_EVENT_SECONDS);
    if (state->process) {
        target_watch(&limits, &runner->channel);
    } else if (!state->compilations && now > state->started + limits.input_seconds) {
        state->overrun = state->overrun ? state->overrun : OVERRUN_TIME;
        runner_stop(runner);
    }
}

static bool await(struct runner *runner, struct job_session *session, size_t count,
                  struct error *error)
{
    const struct channel_state *state = runner->channel.state;
    struct watch watch = {0};
    bool going = true, told = false;
    while (going && !runner_poll(runner)) {
        watch_progress(runner, session, count, &watch);
        runner_tell_of_compiling(runner, state->job.run.began, false, &told);
        // A wrapper may go on to other things.
        if ((state->job.run.stopped && !state->job.server) || state->failure.status)
            runner_stop(runner);
        going = (!interrupt_pending() || fail_unsupported(error, "interrupted")) &&
                (!runner->tend || runner->tend(runner->context, error));
    }
    if ((is_serving(runner) ? state->status : runner->process.status) == 128 + SIGTERM)
        interrupt_await();
    going = going && (!interrupt_pending() || fail_unsupported(error, "interrupted"));
    if (!going)
        runner_stop(runner);
    return going;
}

struct gathering {
    struct job_pass *pass;
    int status;
    struct error refusal;
};

static bool take_report(void *context, const struct report *report, struct error *error)
{
    struct gathering *gathering = context;
    struct job_pass *pass = gathering->pass;
    struct finding finding;
    bool explained;
    (void)error; // A report that stayed would spoil the next pass.
    if (!report_to_finding(report, &finding, &explained, &gathering->refusal))
        return true;
    if (!explained && gathering->status) {
        free(finding.message);
        finding.message = text_format("the job ended with status %d", gathering->status);
        signature_assign(&finding);
    }
    *APPEND(pass->sightings, pass->sighting_count) =
        (struct job_sighting){finding, (uint32_t)report->event_index, report->kind == REPORT_DEATH};
    return true;
}

static bool take_credits(const struct channel *channel, struct buffer *credits, struct error *error)
{
    struct channel_state *state = channel->state;
    char *path = path_join(channel->folder, JOB_CREDITS);
    bool done = !file_exists(path) ||
                (file_read(path, CREDITS_LIMIT, credits, error) && file_remove(path, error));
    // A process that was killed may have written half a record.
    struct job_credit credit;
    size_t whole = 0;
    while (job_credit_next(credits, &whole, &credit))
        continue;
    buffer_resize(credits, whole);
    job_credit_add(credits, state->event_index, atomic_exchange(&state->launches, 0),
                   &state->features);
    free(path);
    return done;
}

static bool gather(struct runner *runner, struct job_session *session, struct job_pass *pass,
                   struct error *error)
{
    struct channel *channel = &runner->channel;
    struct channel_state *state = channel->state;
    const struct job_run *run = &state->job.run;
    int outermost = is_serving(runner) ? state->status : runner->process.status;
    struct gathering gathering = {pass, .status = run->status ? run->status : outermost};
    bool died = state->process || state->child_crashed || state->overrun;
    pass->lines = count_lines(runner, session);
    pass->doubt = MAX(run->threads, 1) - 1;
    pass->is_whole = !died && !gathering.status && !run->stopped && !pass->is_cut_short;
    // To give up is a fair answer to an injected error.
    bool failed = (died || (gathering.status && !state->fired)) && !pass->is_cut_short;
    bool done = target_check(channel, error) && take_credits(channel, &pass->credits, error);
    state->event_index = run->opened_at ? MAX(pass->lines, 1) : START_UP_TAG;
    done = done && (!failed || run->diverted || channel_send_death(channel, error)) &&
           channel_receive(channel, take_report, &gathering, error);
    state->started = 0;
    if (run->queued)
        pass->seconds = monotonic_seconds() - run->began - run->lead -
                        (double)state->compile_microseconds / 1e6;
    state->status = gathering.status;
    runner->compile_seconds += (double)state->compile_microseconds / 1e6;
    if (done && gathering.refusal.status)
        *error = gathering.refusal;
    return done && !gathering.refusal.status;
}

static void learn(const struct runner *runner, struct job_session *session,
                  const struct job_pass *pass)
{
    struct job_state *job = &runner->channel.state->job;
    session->has_lines |= pass->lines > 0;
    session->has_worked |= pass->lines || job->run.queued;
    if (job->run.queued) {
        session->lead = job->run.lead;
        session->shortest_lead = MIN(session->shortest_lead, session->lead);
        session->longest_lead = MAX(session->longest_lead, session->lead);
    }
    session->start_up = session->lead + (job->server ? job->start_up : 0);
    if (pass->is_whole && job->run.launcher && !job->server)
        job->stands_alone = job->run.launcher == job->run.opener && !job->run.several_launch;
    job->captures |= job->run.diverted;
}

static bool run_once(struct runner *runner, struct job_session *session,
                     const struct job_order *order, struct job_pass *pass, struct error *error)
{
    *pass = (struct job_pass){0};
    if (!begin(runner, session, order, error))
        return false;
    pass->is_cut_short = !await(runner, session, order->count, error);
    bool done = gather(runner, session, pass, pass->is_cut_short ? &(struct error){0} : error);
    learn(runner, session, pass);
    return done && !pass->is_cut_short;
}

static const struct job_sighting *first_error(const struct job_pass *pass)
{
    for (size_t i = 0; i < pass->sighting_count; i++)
        if (pass->sightings[i].finding.severity == SEVERITY_ERROR)
            return &pass->sightings[i];
    return NULL;
}

static bool fail_at_start(const struct runner *runner, const struct job_pass *pass,
                          struct error *error)
{
    char *path = path_join(runner->channel.folder, JOB_OUTPUT);
    char *output = file_read_tail(path, QUOTED_OUTPUT);
    const struct job_sighting *failure = first_error(pass);
    char *what = failure ? text_format("failed %s: %s",
                                       pass->lines ? "also on a file with no event" : "at start-up",
                                       failure->finding.message)
                         : text_copy("ended without opening the file that " INPUT_MARK " stands "
                                     "for; is it given rightly, and linked dynamically?");
    for (size_t size = strlen(output); size && output[size - 1] == '\n';)
        output[--size] = 0;
    fail_unsupported(error, "nothing was checked, since %s %s%s%s", runner->target->name, what,
                     *output ? "\nIts output ends:\n" : "", output);
    free(what);
    free(output);
    free(path);
    return false;
}

// Tries the first `count` events. If the failure does not come again, the job is sound.
static bool try_fewer(struct runner *runner, struct job_session *session, struct job_order order,
                      size_t count, const struct finding *failure, struct error *error)
{
    struct job_pass pass;
    int status = runner->channel.state->status;
    order.count = count;
    order.forgives = false;
    bool done = run_once(runner, session, &order, &pass, error);
    runner->channel.state->status = status;
    const struct job_sighting *again = first_error(&pass);
    session->is_sound =
        done && !(again && strcmp(again->finding.signature, failure->signature) == 0);
    job_pass_free(&pass);
    return done;
}

// A job may open its file early, so a failure before any line may be its start-up's, and one after
// the last line its shutdown's. An empty file tells. A job may also object to that file, so where
// lines show that the first event was passed, that one must fail alike too.
static bool check_blame(struct runner *runner, struct job_session *session,
                        const struct job_order *order, const struct job_pass *pass,
                        struct error *error)
{
    const struct channel_state *state = runner->channel.state;
    const struct job_sighting *failure = first_error(pass);
    if (!state->job.run.opened_at)
        return (state->fired && !failure) || fail_at_start(runner, pass, error);
    if (!failure || session->is_sound || state->fired)
        return true;
    if (session->has_lines) {
        if (!failure->is_death || order->count < 2 || pass->lines < order->count)
            return true;
        if (!try_fewer(runner, session, *order, 1, &failure->finding, error))
            return false;
    }
    return session->is_sound || (try_fewer(runner, session, *order, 0, &failure->finding, error) &&
                                 (session->is_sound || fail_at_start(runner, pass, error)));
}

bool job_pass_run(struct runner *runner, struct job_session *session, const struct job_order *order,
                  struct job_pass *pass, struct error *error)
{
    bool done = run_once(runner, session, order, pass, error);
    if (done && runner->channel.state->job.run.diverted) {
        job_pass_free(pass);
        runner_stop(runner);
        done = run_once(runner, session, order, pass, error);
    }
    session->is_sound |= pass->is_whole;
    return done && check_blame(runner, session, order, pass, error);
}

void job_pass_free(struct job_pass *pass)
{
    for (size_t i = 0; i < pass->sighting_count; i++)
        finding_free(&pass->sightings[i].finding);
    free(pass->sightings);
    buffer_free(&pass->credits);
    *pass = (struct job_pass){0};
}
