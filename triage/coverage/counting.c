#include "triage/coverage/counting.h"

#include "core/chart.h"
#include "core/file.h"

#include <stdlib.h>

bool counting_begin(struct counting *counting, const char *name, struct error *error)
{
    if (!counting->folder && !(counting->folder = file_make_temporary_folder(error)))
        return false;
    free(counting->charts);
    counting->charts = path_join(counting->folder, name);
    return file_make_folder(counting->charts, error) &&
           (setenv(COVERAGE_VARIABLE, counting->charts, true) == 0 ||
            fail_errno(error, "cannot set " COVERAGE_VARIABLE));
}

json_t *counting_read(const struct counting *counting, struct error *error)
{
    json_t *coverage = coverage_create();
    if (coverage_add_charts(coverage, counting->charts, error))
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
    free(counting->charts);
    *counting = (struct counting){0};
}
