#include "targets/understudy.h"

#include "core/file.h"
#include "core/process.h"
#include "targets/flight.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

// What the runner has learnt since the fork dies with it, but a fork makes every page fault again.
// So the copy is renewed after 1, 2, 4, ... inputs, and at least this often.
#define RENEWAL_SECONDS 30

// The understudy gets it when the runner has ended.
#define CUE SIGUSR2

static pid_t keeper, understudy;
static uint64_t took_over, forked_after; // in the channel's count of inputs
static double forked_at;

static bool knows_an_error(const struct channel *channel)
{
    struct path_list known = {0};
    file_list_within(channel->folder, CHANNEL_KNOWN, &known, &(struct error){0});
    bool any = known.count > 0;
    path_list_free(&known);
    return any;
}

// An understudy that stays out ends well, so the status is that of the last runner.
static _Noreturn void keep(void)
{
    int status, last = 0;
    while (TEMP_FAILURE_RETRY(wait(&status)) > 0)
        if (status)
            last = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    _Exit(last);
}

void understudy_hire(void)
{
    if (!flight.channel || !knows_an_error(flight.channel) || !flight.control->ready_for_fork() ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return;
    pid_t own = getpid(), runner = fork();
    if (runner > 0)
        keep();
    if (runner == 0 && getppid() != own)
        _Exit(EXIT_CLEAN);
    keeper = runner == 0 ? own : 0;
}

void understudy_dismiss(void)
{
    if (understudy > 0 && kill(understudy, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(understudy, NULL, 0));
    understudy = 0;
}

static bool input_ended_runner(void)
{
    const struct channel_state *state = flight.state;
    return state->inputs > forked_after && (state->started != 0 || state->faulted) &&
           state->failure.status == EXIT_CLEAN;
}

static void wait_for_cue(pid_t runner)
{
    sigset_t cue, before;
    sigemptyset(&cue);
    sigaddset(&cue, CUE);
    sigprocmask(SIG_BLOCK, &cue, &before);
    prctl(PR_SET_PDEATHSIG, CUE);
    while (getppid() == runner)
        sigwaitinfo(&cue, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper || !input_ended_runner())
        _Exit(EXIT_CLEAN);
    sigtimedwait(&cue, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool is_due(void)
{
    return !understudy || flight.state->inputs - took_over > 2 * (forked_after - took_over) ||
           monotonic_seconds() - forked_at > RENEWAL_SECONDS;
}

uint64_t understudy_rehearse(void)
{
    if (!keeper || !is_due())
        return 0;
    forked_after = flight.state->inputs;
    forked_at = monotonic_seconds();
    took_over = took_over ? took_over : forked_after;
    // An older copy still serves once the runner has threads. -1 stands for none to be had.
    if (!flight.control->ready_for_fork()) {
        understudy = understudy ? understudy : -1;
        return 0;
    }
    understudy_dismiss();
    struct itimerval alarms; // the engine's, which no child inherits
    getitimer(ITIMER_REAL, &alarms);
    pid_t runner = getpid();
    understudy = fork();
    if (understudy)
        return 0;
    wait_for_cue(runner);
    setitimer(ITIMER_REAL, &alarms, NULL);
    took_over = flight.state->inputs;
    return took_over - forked_after;
}
