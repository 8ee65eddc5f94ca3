#include "core/process.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// What a child sends back in place of running. The strings lie at the same addresses in both.
struct start_failure {
    int number;
    const char *path;
    const char *action;
};

static bool is_changed(const char *const *changes, const char *entry)
{
    size_t length = strcspn(entry, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, entry, length) == 0)
            return true;
    return false;
}

// The array is to free(); its strings are lent. The last change of a name wins.
static const char **changed_environment(const char *const *changes)
{
    const char **entries = NULL;
    size_t count = 0;
    for (char **entry = environ; entry && *entry; entry++)
        if (!is_changed(changes, *entry))
            *APPEND(entries, count) = *entry;
    for (; changes && *changes; changes++)
        if (strchr(*changes, '=') && !is_changed(changes + 1, *changes))
            *APPEND(entries, count) = *changes;
    *APPEND(entries, count) = NULL;
    return entries;
}

static bool redirect(int stream, const char *path, int flags)
{
    int descriptor = path ? open(path, flags, 0666) : stream;
    if (descriptor < 0)
        return false;
    return descriptor == stream || (dup2(descriptor, stream) >= 0 && close(descriptor) == 0);
}

// A fork that runs no handlers, and whose child sends `signal` when it ends.
static pid_t bare_fork(int signal)
{
    return (pid_t)syscall(SYS_clone, signal, NULL, NULL, NULL, NULL);
}

// All signals stay blocked in the child, where the program's handlers must not run.
static pid_t fork_unnoticed(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t id = bare_fork(0);
    if (id != 0)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    return id;
}

// exec would bring SIGCHLD back, so an unnoticed child leaves that to a child of its own, in which
// alone this returns, and passes on its status.
static bool leave_go_between(int channel)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pid_t between = getpid(), id = bare_fork(SIGCHLD);
    if (id <= 0)
        return id == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == between;
    close(channel);
    int status = 0;
    if (waitpid(id, &status, 0) != id)
        _exit(127);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

// Runs between fork and exec, where nothing may allocate or lock. Returns only on failure.
static struct start_failure become(const struct process_settings *settings,
                                   const char **environment, pid_t parent, int channel)
{
    if (prctl(PR_SET_PDEATHSIG, settings->tidies_up ? SIGTERM : SIGKILL) != 0 ||
        getppid() != parent || (settings->own_group && setpgid(0, 0) != 0) ||
        (settings->unnoticed && !leave_go_between(channel)))
        return (struct start_failure){errno, settings->arguments[0], "start"};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    int writing = O_WRONLY | O_CREAT | (settings->append ? O_APPEND : O_TRUNC);
    bool joined =
        settings->output && settings->errors && strcmp(settings->output, settings->errors) == 0;
    if (!redirect(STDIN_FILENO, settings->input, O_RDONLY))
        return (struct start_failure){errno, settings->input, "open"};
    if (!redirect(STDOUT_FILENO, settings->output, writing))
        return (struct start_failure){errno, settings->output, "write"};
    if (joined ? dup2(STDOUT_FILENO, STDERR_FILENO) < 0
               : !redirect(STDERR_FILENO, settings->errors, writing))
        return (struct start_failure){errno, settings->errors, "write"};
    if (settings->folder && chdir(settings->folder) != 0)
        return (struct start_failure){errno, settings->folder, "enter"};

    execvpe(settings->arguments[0], (char *const *)settings->arguments, (char **)environment);
    return (struct start_failure){errno, settings->arguments[0], "run"};
}

bool process_start(const struct process_settings *settings, struct process *process,
                   struct error *error)
{
    *process = (struct process){.own_group = settings->own_group};
    int channel[2];
    if (pipe2(channel, O_CLOEXEC) != 0)
        return fail_errno(error, "%s: cannot start", settings->arguments[0]);
    const char **environment = changed_environment(settings->environment);
    pid_t parent = getpid();

    process->id = settings->unnoticed ? fork_unnoticed() : fork();
    struct start_failure failure = {errno, settings->arguments[0], "start"};
    if (process->id == 0) {
        failure = become(settings, environment, parent, channel[1]);
        (void)!write(channel[1], &failure, sizeof failure);
        _exit(127);
    }
    free(environment);
    close(channel[1]);
    process->running = process->id > 0;
    // A successful exec closes the pipe with nothing written.
    bool started =
        process->running && TEMP_FAILURE_RETRY(read(channel[0], &failure, sizeof failure)) <= 0;
    close(channel[0]);
    if (started)
        return true;
    process_wait(process, NO_TIME_LIMIT);
    errno = failure.number;
    return fail_errno(error, "%s: cannot %s", failure.path, failure.action);
}

static void look_for_end(struct process *process, int flags)
{
    // The child stays a zombie until its group is dealt with, so that its id cannot be reused.
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)process->id, &end, WEXITED | WNOWAIT | __WALL | flags) != 0) {
        if (errno == ECHILD) { // SIGCHLD is ignored, and the status is lost.
            process->running = false;
            process->status = 127;
        }
        return;
    }
    if (end.si_pid == 0)
        return;
    if (process->own_group)
        process_signal(process, SIGKILL);
    waitpid(process->id, NULL, __WALL);
    process->running = false;
    process->signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
    process->status = process->signal ? 128 + process->signal : end.si_status;
}

bool process_wait(struct process *process, double seconds)
{
    double deadline = monotonic_seconds() + seconds;
    for (long pause = 100000; process->running; pause = MIN(pause * 2, 10000000)) {
        look_for_end(process, isinf(seconds) ? 0 : WNOHANG);
        if (!process->running || monotonic_seconds() >= deadline)
            break;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
    return !process->running;
}

void process_signal(const struct process *process, int signal)
{
    if (process->running)
        kill(process->own_group ? -process->id : process->id, signal);
}

void process_stop(struct process *process, int signal, double seconds)
{
    process_signal(process, signal);
    if (!process_wait(process, seconds))
        process_signal(process, SIGKILL);
    process_wait(process, NO_TIME_LIMIT);
}

bool process_run(const struct process_settings *settings, double seconds, struct process *process,
                 struct error *error)
{
    if (!process_start(settings, process, error))
        return false;
    process->timed_out = !process_wait(process, seconds);
    process_stop(process, SIGKILL, 0);
    return true;
}

// Only a child can be waited for, and its id is not reused until it has been.
static size_t list_children(pid_t **children)
{
    size_t count = 0;
    *children = NULL;
    struct path_list entries = {0};
    file_list("/proc", &entries, &(struct error){0});
    for (size_t i = 0; i < entries.count; i++) {
        uint64_t id;
        if (text_to_number(path_name(entries.paths[i]), &id) &&
            waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            *APPEND(*children, count) = (pid_t)id;
    }
    path_list_free(&entries);
    return count;
}

// A shell leaves us such children for a redirection like 2> >(tee log).
static pid_t *inherited;
static size_t inherited_count;

void process_adopt_orphans(void)
{
    free(inherited);
    inherited_count = list_children(&inherited);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool is_inherited(pid_t id)
{
    for (size_t i = 0; i < inherited_count; i++)
        if (inherited[i] == id)
            return true;
    return false;
}

void process_kill_adopted(void)
{
    for (bool found = true; found;) {
        found = false;
        pid_t *children;
        for (size_t i = list_children(&children); i-- > 0;)
            if (!is_inherited(children[i]) && kill(children[i], SIGKILL) == 0)
                found |= waitpid(children[i], NULL, __WALL) > 0;
        free(children);
    }
}

// Our own children are in our session, and in our group or at the head of their own.
void process_reap_adopted(void)
{
    for (;;) {
        siginfo_t end = {0};
        waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT);
        pid_t id = end.si_pid, group = getpgid(id);
        if (!id || (getsid(id) == getsid(0) && (group == id || group == getpgrp())))
            return;
        waitpid(id, NULL, 0);
    }
}

char *process_find_program(const char *program)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 && !file_is_folder(program) ? text_copy(program) : NULL;
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        int length = (int)strcspn(folders, ":");
        char *path = text_format("%.*s%s/%s", length, folders, length ? "" : ".", program);
        if (access(path, X_OK) == 0 && !file_is_folder(path))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

char *installed_path(const char *part, struct error *error)
{
    char *prefix = realpath("/proc/self/exe", NULL);
    if (!prefix) {
        fail_unsupported(error, "cannot find this program's own file: %s", strerror(errno));
        return NULL;
    }
    for (int level = 0; level < 2 && strchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = 0;
    char *path = text_format("%s/%s", prefix, part);
    free(prefix);
    if (file_exists(path))
        return path;
    fail_unsupported(error, "%s is missing: Quench is not fully built or installed", path);
    free(path);
    return NULL;
}
