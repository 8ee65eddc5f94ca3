// The virtual GPU calls the follower's functions under its lock, so they need none of their own.
#include "targets/job/crediting.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "targets/faults.h"
#include "targets/flight.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char program[PATH_MAX];
static int output;
static struct progress_counter progress;

static void **cpp_streams[2]; // cout and clog
static void (*flush_cpp_stream)(void *stream);

static pid_t launching_process; // this one, once it has launched
static uint32_t latest_tag;     // of any work so far
static uint32_t muted_until;    // the last tag of the events that a hidden error has spoilt
static bool is_performing;
static _Thread_local bool is_counted;

bool crediting_is_launcher(void)
{
    return strcmp(program, flight.state->job.launcher) == 0;
}

static bool goes_to_output(int stream)
{
    struct stat its, ours;
    return fstat(stream, &its) == 0 && fstat(output, &ours) == 0 && its.st_dev == ours.st_dev &&
           its.st_ino == ours.st_ino;
}

// All that could follow is an echo, and a framework takes long to die.
static void stop(void)
{
    flight.state->job.run.stopped = true;
    raise(SIGKILL);
}

// Whoever holds stdout may be waiting for the lock that we hold. The streams of C++ can have
// buffers of their own, with no lock at all; one that was never constructed is all zeros.
static void flush_streams(void)
{
    if (ftrylockfile(stdout) != 0)
        return;
    for (size_t i = 0; flush_cpp_stream && i < COUNT_OF(cpp_streams); i++)
        if (cpp_streams[i] && *cpp_streams[i] && flight.state->job.run.threads <= 1)
            flush_cpp_stream(cpp_streams[i]);
    fflush(stdout);
    funlockfile(stdout);
}

static uint32_t present_tag(void)
{
    uint64_t opened_at = flight.state->job.run.opened_at;
    if (!opened_at)
        return START_UP_TAG;
    if (!latest_tag)
        progress_restart(&progress, opened_at - 1);
    if (progress.has_pattern)
        flush_streams();
    uint32_t lines = progress_count(&progress, output);
    return MAX(lines, 1);
}

static void pay_out(void)
{
    struct channel_state *state = flight.state;
    struct buffer record = {0};
    job_credit_add(&record, state->event_index, atomic_exchange(&state->launches, 0),
                   &state->features);
    char *path = path_join(flight.channel->folder, JOB_CREDITS);
    struct error error;
    if (!file_append(path, record.bytes, record.size, &error))
        flight_give_up(&error);
    free(path);
    buffer_free(&record);
}

static bool is_muted(uint32_t tag)
{
    return muted_until && tag <= muted_until;
}

// What the job has not paid out when it dies, the command finds in the state.
static void turn_to(uint32_t tag)
{
    struct channel_state *state = flight.state;
    if (tag != state->event_index)
        pay_out();
    state->event_index = tag;
    if (tag > latest_tag)
        flight.control->begin_event(&state->environment);
    latest_tag = MAX(latest_tag, tag);
    if (muted_until) {
        flight.outcome = is_muted(tag) ? OUTCOME_KNOWN_ERROR : OUTCOME_CLEAN;
        state->faulted = is_muted(latest_tag);
    }
}

// A wrapper may not pass the status on.
static void note_status(int status, void *unused)
{
    (void)unused;
    if (status & UINT8_MAX && crediting_is_launcher())
        flight.state->job.run.status = status & UINT8_MAX;
}

// Lines that pass through a wrapper's pipe would come late, so the job starts again without it.
static void become_launcher(void)
{
    struct job_state *job = &flight.state->job;
    int none = 0;
    launching_process = getpid();
    on_exit(note_status, NULL);
    if (atomic_compare_exchange_strong(&job->run.launcher, &none, launching_process))
        memcpy(job->launcher, program, sizeof program);
    else
        job->run.several_launch = true;
    if (progress.has_pattern && !job->captures &&
        !(goes_to_output(STDOUT_FILENO) && goes_to_output(STDERR_FILENO))) {
        job->run.diverted = true;
        stop();
    }
}

static uint32_t queued(bool is_kernel)
{
    struct channel_state *state = flight.state;
    struct job_run *run = &state->job.run;
    uint32_t tag = present_tag();
    if (tag == START_UP_TAG)
        return tag;
    if (is_kernel && (launching_process != getpid() || !run->launcher))
        become_launcher();
    // A job may go on starting up after it has opened its file, until its first line.
    static bool is_under_way;
    if (!latest_tag || (progress.count && !is_under_way))
        run->lead = monotonic_seconds() - run->began - (double)state->compile_microseconds / 1e6;
    is_under_way = progress.count;
    turn_to(tag);
    if (is_kernel)
        state->process = launching_process;
    run->threads += !is_counted;
    is_counted = true;
    run->queued++;
    state->launches += is_kernel;
    return tag;
}

static bool begins(uint32_t tag)
{
    turn_to(tag);
    is_performing = true;
    return !is_muted(tag);
}

static bool ends(void)
{
    is_performing = false;
    return muted_until;
}

static void before_report(void)
{
    if (!is_performing)
        turn_to(present_tag());
}

// The rest of a spoilt event's kernels are left out, and so are those of any event that may be in
// flight beside it. Only a progress line tells where that ends.
static void after_report(void)
{
    const struct job_run *run = &flight.state->job.run;
    uint32_t tag = (uint32_t)flight.state->event_index;
    if (flight.outcome <= OUTCOME_WARNING || (is_muted(tag) && flight.outcome != OUTCOME_REFUSED))
        return;
    if (!run->forgives || !progress.count || flight.outcome != OUTCOME_KNOWN_ERROR)
        stop();
    muted_until = tag + MAX(run->threads, 1) - 1;
}

void crediting_begin(void)
{
    static const struct control_follower follower = {queued, begins, ends, before_report,
                                                     after_report};
    struct channel_state *state = flight.state;
    struct error error;
    char *path = path_join(flight.channel->folder, JOB_OUTPUT);
    output = open(path, O_RDONLY | O_CLOEXEC);
    if ((output < 0 && !fail_errno(&error, "%s: cannot read", path)) ||
        !progress_open(&progress, state->job.progress, &error))
        flight_give_up(&error);
    free(path);
    (void)!readlink("/proc/self/exe", program, sizeof program - 1);
    cpp_streams[0] = dlsym(RTLD_DEFAULT, "_ZSt4cout");
    cpp_streams[1] = dlsym(RTLD_DEFAULT, "_ZSt4clog");
    flush_cpp_stream = (void (*)(void *))dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
    if (state->job.captures && crediting_is_launcher()) {
        dup2(flight.output, STDOUT_FILENO);
        dup2(flight.output, STDERR_FILENO);
    }
    // So that a crash on the host loses no line, and lines of the two streams do not mingle.
    if (goes_to_output(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IOLBF, 0);

    // One start-up serves forks under many schedules, so it always has the plain one.
    struct environment environment = state->environment;
    environment.schedule_seed = 0;
    environment.fusing = FUSING_LEFT;
    flight.control->drain();
    flight.control->begin_input(&environment);
    faults_begin();
    flight.control->follow(&follower);
}

void crediting_note_opening(void)
{
    struct channel_state *state = flight.state;
    struct stat status;
    int none = 0;
    if (!atomic_compare_exchange_strong(&state->job.run.opener, &none, getpid()))
        return;
    on_exit(note_status, NULL);
    flush_streams();
    flight.control->begin_event(&state->environment);
    state->process = getpid();
    state->job.run.opened_at = 1 + (fstat(output, &status) == 0 ? (uint64_t)status.st_size : 0);
}

void crediting_end(int status)
{
    int own = getpid();
    if (launching_process == own) {
        faults_end();
        flight.control->drain();
    }
    if (launching_process == own || flight.state->process == own)
        note_status(status, NULL);
    atomic_compare_exchange_strong(&flight.state->process, &own, 0);
}
