#include "core/temporary.h"

#include "core/file.h"
#include "core/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static char *gathered;
static int gathered_lock = -1;

const char *temporary_parent(void)
{
    const char *parent = getenv("TMPDIR");
    return gathered ? gathered : parent && *parent ? parent : "/tmp";
}

// -1 unless it is a folder of this user's that nobody has locked.
static int lock_folder(const char *path)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
                           flock(descriptor, LOCK_EX | LOCK_NB) == 0))
        return descriptor;
    close(descriptor);
    return -1;
}

static void remove_abandoned(const char *prefix)
{
    struct path_list entries = {0};
    file_list(temporary_parent(), &entries, &(struct error){0});
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = entries.paths[i];
        int lock = text_starts_with(path_name(path), prefix) ? lock_folder(path) : -1;
        if (lock < 0)
            continue;
        file_remove(path, &(struct error){0});
        close(lock);
    }
    path_list_free(&entries);
}

// The lock of another host may not show here, so each host has names of its own. A folder gets
// such a name only once it is locked.
bool temporary_gather(struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *prefix = text_format("quench-locked-%08x-", XXH32(host, strlen(host), 0));
    remove_abandoned(prefix);
    gathered = file_make_temporary_folder(error);
    if (gathered && (gathered_lock = lock_folder(gathered)) >= 0) {
        const char *name = path_name(gathered);
        char *path = text_format("%.*s%s%s", (int)(name - gathered), gathered, prefix,
                                 strchr(name, '-') + 1);
        bool renamed = rename(gathered, path) == 0;
        free(renamed ? gathered : path);
        gathered = renamed ? path : gathered;
    }
    free(prefix);
    return gathered;
}

void temporary_release(void)
{
    if (gathered)
        file_remove(gathered, &(struct error){0});
    if (gathered_lock >= 0)
        close(gathered_lock);
    free(gathered);
    gathered = NULL;
    gathered_lock = -1;
}
