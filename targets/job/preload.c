// Preloaded into every process of a framework job. It takes the place of the C library's ways to
// open a file and to exit, only to learn when they are used.
#include "targets/flight.h"
#include "targets/job/crediting.h"
#include "targets/job/forking.h"
#include "targets/last_words.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_connected;

__attribute__((constructor)) static void connect_early(void)
{
    struct error error;
    flight_connect();
    if (!flight.channel && !fail(&error, "only the quench command can preload this library"))
        flight_give_up(&error);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    last_words_prepare();
    crediting_begin();
    is_connected = true;
}

// After the program's own exit handlers.
__attribute__((destructor)) static void leave(void)
{
    if (is_connected)
        crediting_end(0);
}

void _exit(int status)
{
    if (is_connected)
        crediting_end(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status)
{
    _exit(status);
}

// By identity, since the job may come by the file under any name.
static bool is_input(int folder, const char *path)
{
    const struct job_run *run = &flight.state->job.run;
    struct stat status;
    return !run->opener && syscall(SYS_newfstatat, folder, path, &status, 0) == 0 &&
           status.st_ino == run->inode && status.st_dev == run->device;
}

static void notice(intptr_t folder, intptr_t path, bool opens)
{
    int saved = errno;
    if (is_connected && is_input((int)folder, (const char *)path)) {
        forking_offer(opens);
        if (opens)
            crediting_note_opening();
    }
    errno = saved;
}

// Each row is X(function, its folder, its path, whether it opens). The arguments are a to e.
#define WATCHED(X)                   \
    X(open, AT_FDCWD, a, true)       \
    X(open64, AT_FDCWD, a, true)     \
    X(__open_2, AT_FDCWD, a, true)   \
    X(__open64_2, AT_FDCWD, a, true) \
    X(openat, a, b, true)            \
    X(openat64, a, b, true)          \
    X(__openat_2, a, b, true)        \
    X(__openat64_2, a, b, true)      \
    X(fopen, AT_FDCWD, a, true)      \
    X(fopen64, AT_FDCWD, a, true)    \
    X(freopen, AT_FDCWD, a, true)    \
    X(freopen64, AT_FDCWD, a, true)  \
    X(stat, AT_FDCWD, a, false)      \
    X(stat64, AT_FDCWD, a, false)    \
    X(lstat, AT_FDCWD, a, false)     \
    X(lstat64, AT_FDCWD, a, false)   \
    X(__xstat, AT_FDCWD, b, false)   \
    X(__xstat64, AT_FDCWD, b, false) \
    X(fstatat, a, b, false)          \
    X(fstatat64, a, b, false)        \
    X(statx, a, b, false)

// All take and give integers and pointers, which travel in registers, so one type fits them all.
typedef intptr_t watched_function(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e);

#define X(name, folder, path, opens)                                                  \
    watched_function watch_##name __asm__(#name);                                     \
    intptr_t watch_##name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e) \
    {                                                                                 \
        static watched_function *_Atomic next;                                        \
        if (!next)                                                                    \
            next = (watched_function *)dlsym(RTLD_NEXT, #name);                       \
        notice(folder, path, opens);                                                  \
        return next(a, b, c, d, e);                                                   \
    }
WATCHED(X)
#undef X
