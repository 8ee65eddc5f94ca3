// Preloaded into a plain program, this makes a target of it. The first process stops before main,
// loads the kernels, and forks for each input: as AFL++'s fork server, or on the command's request.
// Programs that such a child starts in turn, as a script does, take part in its input.
#include "core/file.h"
#include "targets/afl_map.h"
#include "targets/faults.h"
#include "targets/flight.h"
#include "targets/last_words.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Where afl-fuzz listens to a fork server. Its children close it.
#define AFL_STATUS_DESCRIPTOR 199

typedef int main_function(int count, char **arguments, char **variables);

void __afl_manual_init(void);
int __libc_start_main(main_function *main, int count, char **arguments, void *initialise,
                      void *finish, void *finish_loader, void *stack_end);

static main_function *program_main;
static pid_t own_process; // once main runs. A child of vfork has our memory, but not this id
static bool under_afl;

// Before the program's constructors, which may launch kernels.
__attribute__((constructor)) static void connect_early(void)
{
    flight_connect();
    struct error error;
    if (!flight.channel) {
        fail(&error, "only the quench command can preload this library");
        flight_give_up(&error);
    }
}

// Returns in each child.
static void serve_requests(void)
{
    for (;;) {
        flight_wait_for_request();
        pid_t child = fork();
        struct error error;
        if (child == 0)
            return;
        if (child < 0 && !fail_errno(&error, "cannot fork the program"))
            flight_give_up(&error);
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        flight.state->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
}

static void begin_input(void)
{
    struct input input;
    struct error error;
    char *path = path_join(flight.channel->folder, CHANNEL_INPUT);
    if (!input_read(path, &input, &error))
        flight_give_up(&error);
    if (under_afl) {
        input.environment = flight_batch_environment();
        afl_map_begin_input();
    }
    flight_begin(input.bytes.bytes, input.bytes.size, &input.environment);
    buffer_free(&input.bytes);
    free(path);
}

// Returns in each child, with its input in flight.
static void serve(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    flight_prepare();
    if (under_afl) {
        afl_map_open();
        __afl_manual_init();
    } else {
        serve_requests();
    }
    begin_input();
}

static void count_for_this_process(void)
{
    own_process = getpid();
    flight_forget_launches();
}

static int enter(int count, char **arguments, char **variables)
{
    last_words_prepare();
    under_afl = fcntl(AFL_STATUS_DESCRIPTOR, F_GETFD) >= 0;
    if (!atomic_exchange(&flight.state->served, true) || under_afl) {
        serve();
    } else {
        flight.control->begin_input(&flight.state->environment);
        faults_begin();
    }
    count_for_this_process();
    pthread_atfork(NULL, NULL, count_for_this_process);
    (void)variables;
    return program_main(count, arguments, environ);
}

int __libc_start_main(main_function *main, int count, char **arguments, void *initialise,
                      void *finish, void *finish_loader, void *stack_end)
{
    __typeof__(__libc_start_main) *start = dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = main;
    return start(enter, count, arguments, initialise, finish, finish_loader, stack_end);
}

// After the program's own exit handlers. Its exit status says nothing: it may well reject an input.
__attribute__((destructor)) static void leave(void)
{
    struct channel_state *state = flight.state;
    if (own_process != getpid())
        return;
    own_process = 0;
    faults_end();
    flight_drain();
    if (state->process != getpid())
        return;
    // An engine keeps an input out of its queue if a signal ends the process.
    if (state->faulted || state->child_crashed) {
        fflush(stdout);
        raise(SIGKILL);
    }
    if (under_afl)
        afl_map_end_input(true);
    state->started = 0;
}

void _exit(int status)
{
    leave();
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status)
{
    _exit(status);
}
