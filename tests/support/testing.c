#include "tests/support/testing.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct path_list paths;
static char *scratch;
static pid_t scratch_owner;

static const char *keep_path(const char *folder, const char *name)
{
    return *APPEND(paths.paths, paths.count) = text_format("%s/%s", folder, name);
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

const char *sample_path(const char *name)
{
    const char *folder = getenv("QUENCH_TEST_DATA");
    if (!folder || !*folder) {
        print_message("skipped: QUENCH_TEST_DATA is not set, so there is no %s\n", name);
        skip();
    }
    return keep_path(folder, name);
}

static void remove_scratch(void)
{
    struct error error;
    if (getpid() == scratch_owner && !file_remove(scratch, &error))
        error_report(&error);
}

const char *scratch_path(const char *name)
{
    if (!scratch) {
        struct error error;
        assert_done(scratch = file_make_temporary_folder(&error), &error);
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return keep_path(scratch, name);
}
