#include "targets/flight.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/text.h"
#include "targets/count_map.h"
#include "targets/faults.h"
#include "targets/looks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define STEP_BUDGET (UINT64_C(1) << 26)

// Reports that may wait for the command before the target waits too. This bounds the disk.
#define REPORT_BACKLOG 64

// Engines run an input again and expect the same coverage, so the environment changes seldom.
#define BATCH_SIZE 256

struct flight flight;

static struct channel channel;
static int standard_error = -1;
static uint64_t launches_counted;

void flight_give_up(const struct error *error)
{
    flight.state->started = 0;
    flight.state->failure = *error;
    _Exit(channel.state ? (int)error->status : error_report(error));
}

static void print_finding(const struct finding *finding)
{
    struct buffer text = {0};
    finding_describe(finding, &text);
    text_print(stderr, "quench: %s    signature %s\n", buffer_text(&text), finding->signature);
    buffer_free(&text);
}

static void tell(const struct finding *finding)
{
    struct error error;
    if (!channel.state)
        print_finding(finding);
    else if (!channel_send_finding(&channel, finding, &error))
        flight_give_up(&error);
}

// Whether the campaign has had this error before. From now on it has. It is told of each error all
// the same, with its input, so nothing is silenced even if the signature is weak.
static bool learn(const struct finding *finding)
{
    struct error error;
    if (!channel.state)
        return false;
    bool known = channel_knows(&channel, finding->signature);
    if (!known && !channel_add_known(&channel, finding->signature, &error))
        flight_give_up(&error);
    return known;
}

static bool is_worth_telling(const struct finding *suspect)
{
    struct channel_state *state = flight.state;
    // What an engine's process sees as it starts has no input, and the seeds have shown it.
    if (state->samples)
        return state->started != 0 && tally_sighting(state->tallies, suspect, state->size);
    if (suspect->severity == SEVERITY_NOTE)
        return state->wants_notes;
    // Alone under an engine, each is printed once.
    return channel.state || flight.path || tally_sighting(state->tallies, suspect, 0);
}

static void worsen(enum outcome outcome)
{
    flight.outcome = MAX(flight.outcome, outcome);
    if (outcome > OUTCOME_WARNING)
        flight.state->faulted = true;
}

static void found(const struct finding *seen)
{
    // An error ends the input. Code that does not check its calls goes on, into the echoes.
    if (flight.outcome > OUTCOME_WARNING)
        return;
    if (faults_excuse_finding(seen)) {
        worsen(seen->severity == SEVERITY_ERROR ? OUTCOME_KNOWN_ERROR : OUTCOME_CLEAN);
        return;
    }
    struct finding finding = *seen;
    finding.faults = environment_words(&flight.state->environment, flight.state->fired);
    finding.signature = NULL;
    finding.input = (char *)flight.path;
    finding.event = *flight.state->event ? flight.state->event : NULL;
    signature_assign(&finding);

    if (finding.severity == SEVERITY_ERROR || is_worth_telling(&finding))
        tell(&finding);
    if (finding.severity == SEVERITY_ERROR)
        worsen(learn(&finding) ? OUTCOME_KNOWN_ERROR : OUTCOME_ERROR);
    else if (finding.severity == SEVERITY_WARNING)
        worsen(OUTCOME_WARNING);
    free(finding.signature);
    free(finding.faults);
}

static void refused(const char *what)
{
    struct error error;
    if (flight.venue != VENUE_VIRTUAL && !fail_unsupported(&error, "%s", what))
        flight_give_up(&error);
    worsen(OUTCOME_REFUSED);
    if (!channel.state)
        text_print(stderr, "quench: unsupported by the virtual GPU: %s\n", what);
    else if (!channel_send_refusal(&channel, what, &error))
        flight_give_up(&error);
}

static void compiling(bool begins)
{
    static _Thread_local double since;
    struct channel_state *state = flight.state;
    double now = monotonic_seconds(), started = state->started;
    if (begins) {
        since = now;
    } else {
        state->compile_microseconds += (uint64_t)((now - since) * 1e6);
        if (started != 0)
            atomic_compare_exchange_strong(&state->started, &started, started + now - since);
    }
    state->compilations += begins ? 1 : -1;
}

// Shrunken capacities and injected faults say nothing of how full the real buffers get.
static void measured(const struct reading *reading)
{
    struct channel_state *state = flight.state;
    if ((state->samples || state->measures) && !state->environment.capacity_shift && !state->fired)
        gauge_take(state->gauges, reading);
}

void flight_reach(uint32_t feature)
{
    if (flight.venue != VENUE_VIRTUAL)
        count_map_raise(feature);
    if (flight.state->wants_features)
        feature_set_add(&flight.state->features, feature);
}

static void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool join_channel(const char *folder, struct error *error)
{
    if (!channel_open(&channel, folder, error)) {
        channel_close(&channel);
        return false;
    }
    flight.channel = &channel;
    flight.state = channel.state;
    // A fork server leaves the engine's process group, and its child may be asleep or hung.
    die_with_parent();
    pthread_atfork(NULL, NULL, die_with_parent);

    char *path = path_join(folder, "output");
    flight.output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    bool done = flight.output >= 0 || fail_errno(error, "%s: cannot write", path);
    free(path);
    return done;
}

static bool find_device(struct error *error)
{
    static const struct control_listener listener = {.found = found,
                                                     .refused = refused,
                                                     .compiling = compiling,
                                                     .measured = measured,
                                                     .reached = flight_reach,
                                                     .marked = looks_take_mark};
    flight.venue = venue_of_process();
    flight.control =
        dlsym(RTLD_DEFAULT, flight.venue == VENUE_VIRTUAL ? CONTROL_SYMBOL : WATCH_SYMBOL);
    if (flight.venue != VENUE_VIRTUAL)
        count_map_attach();
    if (!flight.control)
        return fail_unsupported(error, "another CUDA runtime was loaded in place of the virtual "
                                       "GPU, so nothing would be checked; see LD_LIBRARY_PATH");
    flight.control->listen(&listener);
    flight.control->set_step_budget(STEP_BUDGET);
    return true;
}

void flight_connect(void)
{
    static struct channel_state own_state;
    struct error error;
    const char *folder = getenv(CHANNEL_VARIABLE);
    flight.state = &own_state;
    if ((folder && *folder && !join_channel(folder, &error)) || !find_device(&error) ||
        !faults_connect(&error))
        flight_give_up(&error);
}

void flight_prepare(void)
{
    struct error error;
    if (!flight.control->prepare(&error))
        flight_give_up(&error);
    flight.control->drain();
    if (flight.outcome > OUTCOME_WARNING) {
        fail_unsupported(&error, "the target failed before its first input");
        flight_give_up(&error);
    }
}

struct environment flight_batch_environment(void)
{
    uint64_t batch = flight.state->seed + flight.state->inputs / BATCH_SIZE;
    return flight.channel ? environment_of_batch(batch) : (struct environment){0};
}

static void keep_for_reports(const uint8_t *bytes, size_t size)
{
    struct channel_state *state = flight.state;
    struct error error;
    if (!channel_send_death(&channel, &error))
        flight_give_up(&error);
    while (state->sent - state->received > REPORT_BACKLOG)
        usleep(10000);
    (void)!ftruncate(flight.output, 0);
    dup2(flight.output, STDERR_FILENO);
    state->size = MIN(size, FUZZ_INPUT_LIMIT);
    if (size)
        memcpy(state->input, bytes, state->size);
}

void flight_begin(const uint8_t *bytes, size_t size, const struct environment *environment)
{
    struct channel_state *state = flight.state;
    if (flight.channel)
        keep_for_reports(bytes, size);
    flight.outcome = OUTCOME_CLEAN;
    state->environment = *environment;
    struct error error;
    if (!faults_add_given(&error))
        flight_give_up(&error);
    state->overrun = OVERRUN_NONE;
    state->faulted = state->child_crashed = false;
    state->compilations = 0;
    state->event_index = 0;
    state->event[0] = 0;
    state->inputs++;
    state->process = getpid();
    state->started = monotonic_seconds();
    flight.control->begin_input(&state->environment);
    faults_begin();
    flight_forget_launches();
}

void flight_end(void)
{
    flight.state->started = 0;
    if (flight.channel)
        dup2(standard_error, STDERR_FILENO);
}

void flight_drain(void)
{
    flight.control->drain();
    flight.state->launches += flight.control->launch_count() - launches_counted;
    flight_forget_launches();
}

void flight_forget_launches(void)
{
    launches_counted = flight.control->launch_count();
}

void flight_report(const char *message)
{
    if (!faults_excuse_failure())
        found(&(struct finding){.kind = KIND_OTHER, .message = (char *)message, .device = "host"});
}

const char *flight_wait_for_request(void)
{
    static char *path;
    static int nowhere;
    if (!path) {
        path = path_join(channel.folder, CHANNEL_INPUT);
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    }
    // Standard output is the command's report; what the target prints goes beside it.
    if (!flight.state->quiet)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    fflush(stdout);
    sem_post(&flight.state->ready);
    TEMP_FAILURE_RETRY(sem_wait(&flight.state->request));
    if (flight.state->dismissed)
        exit(EXIT_CLEAN);
    dup2(flight.state->quiet ? nowhere : STDERR_FILENO, STDOUT_FILENO);
    return path;
}
