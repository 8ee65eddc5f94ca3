#include "core/source_files.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SOURCE_LIMIT ((size_t)64 << 20)

// The way to the copies from a library in lib/quench, and from a program in bin or libexec.
static const char *const ways[] = {"sources", "../lib/quench/sources"};

// The file that this code is linked into, if that is known. It may be in someone else's program.
static char own[PATH_MAX];

// At load, since asking takes the loader's lock. Later a caller may hold the device's, for which a
// library that another thread is loading waits.
__attribute__((constructor(101))) static void find_own_file(void)
{
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1(ways, &symbol, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(*object->l_name ? object->l_name : "/proc/self/exe", own))
        *own = 0;
}

char *source_file_locate(const char *path)
{
    bool may_have_copy = *own && text_starts_with(path, CHECKOUT);
    char *found = NULL;
    for (size_t i = 0; may_have_copy && !found && i < COUNT_OF(ways); i++) {
        char *copy = text_format("%.*s%s/%s", (int)(path_name(own) - own), own, ways[i],
                                 path + strlen(CHECKOUT));
        found = realpath(copy, NULL);
        free(copy);
    }
    return found ? found : text_copy(path);
}

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool source_file_exists(const char *path)
{
    char *located = source_file_locate(path);
    bool exists = is_regular(located);
    free(located);
    return exists;
}

bool source_file_read(const char *path, struct buffer *text)
{
    char *located = source_file_locate(path);
    bool read = is_regular(located) && file_read(located, SOURCE_LIMIT, text, &(struct error){0});
    free(located);
    return read;
}
