#include "targets/job/forking.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "targets/flight.h"
#include "targets/job/crediting.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Forks share the position in each file that is open already.
struct position {
    int descriptor;
    off_t offset;
};

static size_t note_positions(struct position **positions)
{
    struct path_list descriptors = {0};
    size_t count = 0;
    file_list("/proc/self/fd", &descriptors, &(struct error){0});
    for (size_t i = 0; i < descriptors.count; i++) {
        int descriptor = (int)strtol(path_name(descriptors.paths[i]), NULL, 10);
        off_t offset = lseek(descriptor, 0, SEEK_CUR);
        if (offset >= 0)
            *APPEND(*positions, count) = (struct position){descriptor, offset};
    }
    path_list_free(&descriptors);
    return count;
}

// Compiling here spares each fork the loading of its kernels.
static void prepare(void)
{
    struct error error;
    flight.state->compilations++;
    if (!flight.control->prepare(&error))
        flight_give_up(&error);
    flight.state->compilations--;
    fflush(NULL);
}

static void serve(void)
{
    struct channel_state *state = flight.state;
    struct position *positions = NULL;
    struct sigaction theirs;
    struct error error;
    state->job.start_up = monotonic_seconds() - state->job.run.began;
    prepare();
    state->job.run.began = monotonic_seconds();
    state->compile_microseconds = 0;
    size_t count = note_positions(&positions);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &theirs);
    state->job.server = getpid();
    for (pid_t child; (child = fork());) {
        int status = 0;
        if (child < 0 && !fail_errno(&error, "cannot fork the job"))
            flight_give_up(&error);
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        state->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        sem_post(&state->ready);
        TEMP_FAILURE_RETRY(sem_wait(&state->request));
        for (size_t i = 0; i < count; i++)
            lseek(positions[i].descriptor, positions[i].offset, SEEK_SET);
    }
    sigaction(SIGCHLD, &theirs, NULL);
    free(positions);
}

// A fork has neither the threads nor the children of its parent, and cannot read a pipe again.
static bool is_safe(void)
{
    return lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0 &&
           waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0 &&
           flight.control->ready_for_fork();
}

// What a wrapper would do after this process is never done, so under one, a whole run must have
// shown that nothing else matters. Until then a process that only asks about the file may be that
// wrapper. There is one chance: after it, the process may remember the file's size.
void forking_offer(bool opens)
{
    static atomic_bool has_had_chance;
    const struct job_state *job = &flight.state->job;
    if (!atomic_exchange(&has_had_chance, true) && job->may_fork && !job->server &&
        !job->run.opener &&
        ((opens && getppid() == job->command) || (job->stands_alone && crediting_is_launcher())) &&
        is_safe())
        serve();
}
