#include "core/backlog.h"

#include "core/file.h"
#include "core/journal.h"
#include "core/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *path_beside(const char *journal_path)
{
    return text_format("%s.backlog", journal_path);
}

static struct backlog *map_counts(void)
{
    static struct backlog unseen;
    const char *journal_path = getenv(JOURNAL_VARIABLE);
    if (!journal_path || !*journal_path)
        return &unseen;
    char *path = path_beside(journal_path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    void *count = descriptor >= 0 && posix_fallocate(descriptor, 0, sizeof unseen) == 0
                      ? mmap(NULL, sizeof unseen, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                      : MAP_FAILED;
    if (count == MAP_FAILED) {
        struct error error;
        fail_unsupported(&error, "%s: cannot write", path);
        _Exit(error_report(&error));
    }
    close(descriptor);
    free(path);
    return count;
}

static struct backlog *counts(void)
{
    static struct backlog *mapped;
    return mapped = mapped ? mapped : map_counts();
}

void backlog_add(int64_t launches)
{
    __atomic_add_fetch(&counts()->launches, launches, __ATOMIC_RELAXED);
}

void backlog_add_compilations(int64_t compilations)
{
    __atomic_add_fetch(&counts()->compilations, compilations, __ATOMIC_RELAXED);
}

struct backlog backlog_read(const char *journal_path)
{
    char *path = path_beside(journal_path);
    struct buffer content = {0};
    struct backlog backlog = {0};
    struct error absent;
    if (file_read(path, sizeof backlog, &content, &absent) && content.size == sizeof backlog)
        memcpy(&backlog, content.bytes, sizeof backlog);
    buffer_free(&content);
    free(path);
    return backlog;
}
