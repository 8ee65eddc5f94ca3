#include "triage/gpu/probe.h"

#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#define DRIVER "libcuda.so.1"
#define RUNTIME "libcudart.so." TOOLKIT_MAJOR

enum { CODE_OLD_DRIVER = 35, CODE_NO_DEVICE = 100 };
enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

// The two arguments for "%d.%d".
#define VERSION(number) (number) / 1000, (number) % 1000 / 10

static void *open_library(const char *name, char path[PATH_MAX])
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *object;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &object) != 0)
        return NULL;
    char *absolute = path_absolute(object->l_name);
    snprintf(path, PATH_MAX, "%s", absolute);
    free(absolute);
    return library;
}

static void *open_own(const char *name, char path[PATH_MAX], struct error *error)
{
    char *part = path_join("lib/quench", name), *file = installed_path(part, error);
    void *library = file ? open_library(file, path) : NULL;
    if (file && !library)
        fail_unsupported(error, "%s", dlerror());
    free(file);
    free(part);
    return library;
}

static void *open_driver(struct chip *chip, struct error *error)
{
    void *library = open_library(DRIVER, chip->driver);
    if (!library)
        fail_unsupported(error, "there is no NVIDIA driver on this machine (%s)", dlerror());
    else if (venue_library_is_virtual(library))
        fail_unsupported(error,
                         "%s is the virtual GPU's, and hides any driver; take it out of "
                         "LD_LIBRARY_PATH and LD_PRELOAD",
                         chip->driver);
    else
        return library;
    return NULL;
}

// The loader's own choice comes first, and the copy that a bundle carries last.
static void list_runtimes(struct path_list *paths)
{
    static const char *const roots[][2] = {
        {"CUDA_HOME", "lib64"}, {"CUDA_PATH", "lib64"}, {"CONDA_PREFIX", "lib"}};
    path_list_add(paths, RUNTIME);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (getenv(roots[i][0]))
            path_list_add(paths, "%s/%s/" RUNTIME, getenv(roots[i][0]), roots[i][1]);
    path_list_add(paths, "/usr/local/cuda/lib64/" RUNTIME);
    char *carried = installed_path("lib/quench/nvidia/" RUNTIME, &(struct error){0});
    if (carried)
        *APPEND(paths->paths, paths->count) = carried;
}

static void *open_runtime(struct chip *chip, struct error *error)
{
    const char *named = getenv(RUNTIME_VARIABLE) ?: "";
    struct path_list paths = {0};
    if (*named)
        path_list_add(&paths, "%s", named);
    else
        list_runtimes(&paths);
    void *library = NULL;
    for (size_t i = 0; !library && i < paths.count; i++) {
        library = open_library(paths.paths[i], chip->runtime);
        library = library && !venue_library_is_virtual(library) ? library : NULL;
    }
    path_list_free(&paths);
    if (!library && *named)
        fail_unsupported(error, RUNTIME_VARIABLE ": %s is not NVIDIA's runtime", named);
    else if (!library)
        fail_unsupported(error, "there is a driver, but NVIDIA's " RUNTIME
                                " was not found; name it in " RUNTIME_VARIABLE);
    return library;
}

static bool count_devices(void *runtime, struct chip *chip, struct error *error)
{
    int (*count)(int *) = dlsym(runtime, "cudaGetDeviceCount");
    int (*driver_version)(int *) = dlsym(runtime, "cudaDriverGetVersion");
    int (*runtime_version)(int *) = dlsym(runtime, "cudaRuntimeGetVersion");
    const char *(*words)(int) = dlsym(runtime, "cudaGetErrorString");
    if (!count || !driver_version || !runtime_version || !words)
        return fail_unsupported(error, "%s is not a CUDA runtime", chip->runtime);
    int status = count(&chip->count);
    driver_version(&chip->driver_version);
    runtime_version(&chip->runtime_version);
    if (status == CODE_OLD_DRIVER && chip->driver_version)
        return fail_unsupported(error, "the driver serves CUDA %d.%d, which is too old for %s",
                                VERSION(chip->driver_version), chip->runtime);
    if (status == CODE_NO_DEVICE || (!status && !chip->count))
        return fail_unsupported(error, "the driver finds no GPU%s",
                                getenv("CUDA_VISIBLE_DEVICES") ? "; see CUDA_VISIBLE_DEVICES" : "");
    return !status || fail_unsupported(error, "%s cannot use the driver %s: %s (CUDA error %d)",
                                       chip->runtime, chip->driver, words(status), status);
}

// The runtime would give these in a struct that changes with its version.
static bool describe_device(void *driver, struct chip *chip, struct error *error)
{
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int major, minor;
    if (!start || !name || !attribute || start(0) || name(chip->name, sizeof chip->name - 1, 0) ||
        attribute(&major, ATTRIBUTE_MAJOR, 0) || attribute(&minor, ATTRIBUTE_MINOR, 0))
        return fail_unsupported(error, "%s cannot describe its first GPU", chip->driver);
    chip->architecture = major * 10 + minor;
    return true;
}

bool probe_chip(enum venue venue, struct chip *chip, struct error *error)
{
    bool is_real = venue == VENUE_GPU;
    void *driver = is_real ? open_driver(chip, error) : open_own(DRIVER, chip->driver, error);
    void *runtime = !driver   ? NULL
                    : is_real ? open_runtime(chip, error)
                              : open_own(RUNTIME, chip->runtime, error);
    return runtime && count_devices(runtime, chip, error) && describe_device(driver, chip, error);
}
