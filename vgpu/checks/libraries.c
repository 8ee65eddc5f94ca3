#include "vgpu/checks/libraries.h"

#include "core/journal.h"
#include "core/json.h"

#include <link.h>
#include <stdlib.h>

static int add_path(struct dl_phdr_info *object, size_t size, void *paths)
{
    (void)size;
    char *path = realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);
    if (path)
        json_array_append_new(paths, json_text(path));
    free(path);
    return 0;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = object->dlpi_adds;
    return 1;
}

__attribute__((constructor, destructor)) void libraries_report(void)
{
    static _Atomic uint64_t loads_told;
    uint64_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_told || !getenv(JOURNAL_VARIABLE))
        return;
    loads_told = loads;
    json_t *paths = json_array();
    dl_iterate_phdr(add_path, paths);
    journal_append("files", json_pack("{so}", "paths", paths));
}
