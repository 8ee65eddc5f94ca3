#include "targets/harness.h"

#include "core/control.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/signature.h"
#include "core/text.h"
#include "corpus/case.h"
#include "targets/target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define STEP_BUDGET (UINT64_C(1) << 26)

// Reports that may wait for the command before the target waits too. This bounds the disk.
#define REPORT_BACKLOG 64

// Engines try the target on a few bytes of their own before the first case.
#define ENGINE_PROBE_SIZE 4

static const struct control *control;
static struct channel channel;
static int output = -1, standard_error = -1;

// Alone, the harness keeps its counts in a state that nobody else sees.
static struct channel_state own_state;
static struct channel_state *state = &own_state;

static enum harness_outcome outcome;
static const char *input_path;

static _Noreturn void give_up(const struct error *error)
{
    state->started = 0;
    state->failure = *error;
    _Exit(channel.state ? (int)error->status : error_report(error));
}

static void print_finding(const struct finding *finding)
{
    struct buffer text = {0};
    finding_describe(finding, &text);
    text_print(stderr, "quench: %s    signature %s\n", buffer_text(&text), finding->signature);
    buffer_free(&text);
}

static enum harness_outcome send_finding(const struct finding *finding)
{
    struct error error;
    bool known = !finding->weak && channel_knows(&channel, finding->signature);
    if (!channel_send_finding(&channel, finding, &error) ||
        (!known && !channel_add_known(&channel, finding->signature, &error)))
        give_up(&error);
    return known ? OUTCOME_KNOWN_ERROR : OUTCOME_ERROR;
}

static void found(const struct finding *seen)
{
    if (seen->severity == SEVERITY_NOTE)
        return;
    struct finding finding = *seen;
    finding.signature = NULL;
    finding.input = (char *)input_path;
    finding.event = *state->event ? state->event : NULL;
    signature_assign(&finding);

    enum harness_outcome result = OUTCOME_ERROR;
    if (channel.state)
        result = send_finding(&finding);
    else
        print_finding(&finding);
    if (finding.severity == SEVERITY_WARNING)
        result = OUTCOME_WARNING;
    outcome = MAX(outcome, result);
    free(finding.signature);
}

static void refused(const char *what)
{
    struct error error;
    outcome = OUTCOME_REFUSED;
    if (!channel.state)
        text_print(stderr, "quench: unsupported by the virtual GPU: %s\n", what);
    else if (!channel_send_refusal(&channel, what, &error))
        give_up(&error);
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
    state = channel.state;
    state->detectors = target_detectors;
    // A fork server leaves the engine's process group, and its child may be asleep or hung.
    die_with_parent();
    pthread_atfork(NULL, NULL, die_with_parent);

    char *path = text_format("%s/output", folder);
    output = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    bool done = output >= 0 || fail_errno(error, "%s: cannot write", path);
    free(path);
    return done;
}

static bool find_virtual_gpu(struct error *error)
{
    static const struct control_listener listener = {.found = found, .refused = refused};
    control = dlsym(RTLD_DEFAULT, CONTROL_SYMBOL);
    if (!control)
        return fail_unsupported(error, "another CUDA runtime was loaded in place of the virtual "
                                       "GPU, so nothing would be checked; see LD_LIBRARY_PATH");
    control->listen(&listener);
    control->set_step_budget(STEP_BUDGET);
    return true;
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void harness_start(void)
{
    struct error error;
    const char *folder = setting(CHANNEL_VARIABLE);
    if ((folder && !join_channel(folder, &error)) || !find_virtual_gpu(&error) ||
        !target_open(setting(DEFECTS_VARIABLE), setting(CONDITIONS_VARIABLE), &error) ||
        !control->prepare(&error))
        give_up(&error);
    control->drain();
    if (outcome > OUTCOME_WARNING) {
        fail_unsupported(&error, "the target failed before its first input");
        give_up(&error);
    }
}

struct channel *harness_channel(void)
{
    return channel.state ? &channel : NULL;
}

// From here to end_flight, a death is the input's fault, and standard error is kept to explain it.
static void begin_flight(const uint8_t *bytes, size_t size)
{
    struct error error;
    outcome = OUTCOME_CLEAN;
    if (!channel.state)
        return;
    if (!channel_send_death(&channel, &error))
        give_up(&error);
    while (state->sent - state->received > REPORT_BACKLOG)
        usleep(10000);
    (void)!ftruncate(output, 0);
    dup2(output, STDERR_FILENO);
    state->size = MIN(size, FUZZ_INPUT_LIMIT);
    memcpy(state->input, bytes, state->size);
    state->overrun = OVERRUN_NONE;
    state->event_index = 0;
    state->event[0] = 0;
    state->process = getpid();
    state->started = monotonic_seconds();
}

static void end_flight(void)
{
    state->started = 0;
    if (channel.state)
        dup2(standard_error, STDERR_FILENO);
}

static void run_event(const struct event *event)
{
    snprintf(state->event, sizeof state->event, "%" PRIu32 ":%" PRIu32 ":%" PRIu64, event->run,
             event->lumi, event->number);
    state->events++;
    struct error error;
    struct quench_event view = event_view(event);
    bool done = target_run(&view, &error);
    control->drain();
    event_view_free(&view);
    // After a fault, a failed call is its echo. With none, it is a finding of its own.
    if (!done && outcome <= OUTCOME_WARNING)
        found(&(struct finding){.kind = KIND_OTHER, .message = error.message, .device = "host"});
}

static void run_case(const struct fuzz_case *input)
{
    uint64_t launches = control->launch_count();
    state->inputs++;
    control->begin_input(&input->environment);
    for (size_t i = 0; i < input->event_count && outcome <= OUTCOME_WARNING; i++) {
        state->event_index = i;
        run_event(&input->events[i]);
    }
    // Not before the next input, whose coverage would then depend on this one.
    target_reset();
    state->launches += control->launch_count() - launches;
}

bool harness_fuzz(const uint8_t *bytes, size_t size)
{
    struct fuzz_case input;
    struct error error;
    if (!case_decode(bytes, size, &input, &error)) {
        if (size > ENGINE_PROBE_SIZE)
            text_print(stderr, "quench: an input was not run: %s\n", error.message);
        return false;
    }
    begin_flight(bytes, size);
    run_case(&input);
    end_flight();
    case_free(&input);
    if (outcome >= OUTCOME_ERROR)
        abort();
    return outcome != OUTCOME_KNOWN_ERROR;
}

enum harness_outcome harness_replay(const char *path)
{
    struct fuzz_case input;
    struct error error;
    if (!case_read(path, &input, &error))
        give_up(&error);
    input_path = channel.state ? NULL : path;
    begin_flight((const uint8_t *)"", 0);
    run_case(&input);
    end_flight();
    case_free(&input);
    return outcome;
}
