#include "triage/coverage/counting.h"

#include "core/chart.h"
#include "core/file.h"

#include <stdlib.h>

// A program may change its working folder.
bool counting_open(struct counting *counting, struct error *error)
{
    counting->folder = file_make_temporary_folder(error);
    if (!counting->folder)
        return false;
    char *path = realpath(counting->folder, NULL);
    bool done = (path && setenv(COVERAGE_VARIABLE, path, true) == 0) ||
                fail_errno(error, "%s: cannot open", counting->folder);
    free(path);
    return done;
}

json_t *counting_read(const struct counting *counting, struct error *error)
{
    json_t *coverage = coverage_create();
    if (coverage_add_charts(coverage, counting->folder, error))
        return coverage;
    json_decref(coverage);
    return NULL;
}

void counting_close(struct counting *counting)
{
    struct error error;
    unsetenv(COVERAGE_VARIABLE);
    if (counting->folder && !file_remove(counting->folder, &error))
        error_report(&error);
    free(counting->folder);
    *counting = (struct counting){0};
}
