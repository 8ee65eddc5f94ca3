#include "core/backlog.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/journal.h"
#include "core/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char *path_beside(const char *journal_path)
{
    return text_format("%s.backlog", journal_path);
}

static int64_t *map_count(void)
{
    static int64_t unseen;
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

void backlog_add(int64_t launches)
{
    static int64_t *count;
    count = count ? count : map_count();
    __atomic_add_fetch(count, launches, __ATOMIC_RELAXED);
}

int64_t backlog_read(const char *journal_path)
{
    char *path = path_beside(journal_path);
    struct buffer content = {0};
    struct error absent;
    bool whole =
        file_read(path, sizeof(int64_t), &content, &absent) && content.size == sizeof(int64_t);
    int64_t count = whole ? (int64_t)load_le64(content.bytes) : 0;
    buffer_free(&content);
    free(path);
    return count;
}
