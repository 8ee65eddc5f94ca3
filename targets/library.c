#include "targets/library.h"

#include "core/channel.h"
#include "core/file.h"
#include "core/text.h"
#include "injectors/payload/mutation.h"
#include "targets/flight.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

_Static_assert(FOR_PIXEL == (int)QUENCH_PIXEL && FOR_HCAL == (int)QUENCH_HCAL &&
                   FOR_ECAL == (int)QUENCH_ECAL,
               "a target names its detectors as the mutators do");

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// With a slash in it, so that dlopen does not search.
static char *find_path(void)
{
    const char *named = setting(TARGET_VARIABLE);
    const char *path = named ? named : (const char *)getauxval(AT_EXECFN);
    const char *dash = named ? NULL : strrchr(path_name(path), '-');
    return text_format("%s%.*s%s", strchr(path, '/') ? "" : "./",
                       (int)(dash ? (size_t)(dash - path) : strlen(path)), path,
                       named ? "" : TARGET_ENDING);
}

static bool find_functions(void *handle, struct library *library, struct error *error)
{
    *library = (struct library){.event = dlsym(handle, "quench_target_event"),
                                .bytes = dlsym(handle, "LLVMFuzzerTestOneInput"),
                                .reset = dlsym(handle, "quench_target_reset"),
                                .results = dlsym(handle, "quench_target_results"),
                                .shrink = dlsym(handle, "quench_target_shrink"),
                                .defect = dlsym(handle, "quench_target_defect"),
                                .mutate = dlsym(handle, "LLVMFuzzerCustomMutator"),
                                .cross = dlsym(handle, "LLVMFuzzerCustomCrossOver")};
    return !library->event != !library->bytes ||
           fail(error, "a target defines either LLVMFuzzerTestOneInput or quench_target_event, "
                       "as extern \"C\"");
}

static bool set_up(void *handle, struct library *library, struct error *error)
{
    __typeof__(quench_target_open) *open = dlsym(handle, "quench_target_open");
    struct quench_setup setup = {setting(DEFECTS_VARIABLE), setting(CONDITIONS_VARIABLE), FOR_ALL};
    if (!open && (setup.defects || setup.conditions))
        return fail(error, "the target has no quench_target_open to take defects or conditions");
    const char *reason = open ? open(&setup) : NULL;
    if (reason)
        return fail(error, "%s", reason);
    library->detectors = library->event ? setup.detectors & FOR_ALL : 0;
    return library->bytes || library->detectors ||
           fail(error, "quench_target_open has left no detector to mutate");
}

static bool provide_devices(void *handle, struct error *error)
{
    __typeof__(quench_target_devices) *devices = dlsym(handle, "quench_target_devices");
    if (!devices)
        return true;
    unsigned count = devices();
    if (count < 1 || count > MAX_DEVICES)
        return fail(error, "quench_target_devices: %u is not from 1 to %d", count, MAX_DEVICES);
    flight.control->set_device_count(count);
    return true;
}

// The arguments are the same under every engine, and in a replay. The target may keep them.
static void initialise(void *handle, char *path)
{
    static char *words[2], **arguments = words;
    static int count = 1;
    int (*function)(int *, char ***) = dlsym(handle, "LLVMFuzzerInitialize");
    words[0] = path;
    if (function)
        function(&count, &arguments);
}

static char *loaded_path;
static void *loaded;

bool library_load(struct library *library, struct error *error)
{
    loaded_path = find_path();
    loaded = dlopen(loaded_path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded)
        return fail_unsupported(error,
                                "%s. A target is a shared library (nvcc -shared); give a program "
                                "that reads a file as -- PROGRAM @@",
                                dlerror());
    return find_functions(loaded, library, error) || fail_within(error, "%s", loaded_path);
}

bool library_set_up(struct library *library, struct error *error)
{
    if (!provide_devices(loaded, error))
        return false;
    initialise(loaded, loaded_path);
    return set_up(loaded, library, error);
}
