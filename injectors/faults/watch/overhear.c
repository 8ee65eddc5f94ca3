#include "injectors/faults/watch/overhear.h"

#include "core/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Every thread that fails prints a line, and the first is enough.
#define KEPT_BYTES ((size_t)64 << 10)

// A file is read where it is, so that a crash in another thread loses none of its report.
struct overhearing overhear_begin(void)
{
    struct stat status;
    fflush(stderr);
    if (fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        return (struct overhearing){status.st_size, -1};
    int original = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int copy = original < 0 ? -1 : memfd_create("stderr", MFD_CLOEXEC);
    if (copy >= 0) {
        dup2(copy, STDERR_FILENO);
        close(copy);
    }
    return (struct overhearing){0, original};
}

static void pass_on(int from, int to)
{
    char bytes[4096];
    ssize_t size;
    for (off_t place = 0; (size = pread(from, bytes, sizeof bytes, place)) > 0; place += size)
        if ((size = TEMP_FAILURE_RETRY(write(to, bytes, (size_t)size))) <= 0)
            return;
}

char *overhear_end(struct overhearing *overhearing)
{
    struct stat status;
    fflush(stderr);
    bool is_aside = overhearing->original >= 0;
    bool is_file = fstat(STDERR_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    // The file may be open for writing only.
    int file = !is_file                              ? -1
               : is_aside                            ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)
               : status.st_size > overhearing->start ? open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC)
                                                     : -1;
    if (is_aside) {
        dup2(overhearing->original, STDERR_FILENO);
        close(overhearing->original);
        pass_on(file, STDERR_FILENO);
    }
    size_t size = file < 0 ? 0 : MIN((size_t)(status.st_size - overhearing->start), KEPT_BYTES);
    char *text = memory_allocate(size + 1, 1);
    if (file >= 0) {
        (void)!pread(file, text, size, overhearing->start);
        close(file);
    }
    return text;
}
