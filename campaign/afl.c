#include "campaign/engine.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/mutator.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// afl-fuzz names this folder of its output itself.
#define INSTANCE "default"

// The place of edges_found in a line of plot_data.
#define EDGES_COLUMN 12

static const char *const settings[] = {
    // Byte mutations only break the case's encoding, and so does trimming.
    "AFL_CUSTOM_MUTATOR_ONLY=1",
    "AFL_DISABLE_TRIM=1",
    "AFL_FAST_CAL=1",
    // Run on the machine as it is set up. Our programs dump no core, so a handler delays nothing.
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
    "AFL_SKIP_CPUFREQ=1",
    "AFL_NO_AFFINITY=1",
    // The kernels are compiled by now, but their cache may have been emptied since.
    "AFL_FORKSRV_INIT_TMOUT=1800000",
    "AFL_NO_UI=1",
};

static bool is_installed(const char *program)
{
    const char *folders = getenv("PATH");
    bool found = false;
    while (!found && folders && *folders) {
        int length = (int)strcspn(folders, ":");
        char *path = text_format("%.*s/%s", length, folders, program);
        found = access(path, X_OK) == 0;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return found;
}

// It gets no seed: with a fixed one, afl-fuzz stops timing inputs and so favouring cheap ones.
static bool prepare(struct engine_launch *launch, struct error *error)
{
    if (!is_installed("afl-fuzz"))
        return fail_unsupported(error, "afl-fuzz is not in PATH; install AFL++ (Debian's afl++), "
                                       "or use --engine libfuzzer");
    char *mutator = installed_path("lib/quench/afl-mutator.so", error);
    if (!mutator)
        return false;
    char *detectors = detectors_format(launch->detectors);
    path_list_add(&launch->environment, "AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator);
    path_list_add(&launch->environment, DETECTORS_VARIABLE "=%s", detectors);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        path_list_add(&launch->environment, "%s", settings[i]);
    free(detectors);
    free(mutator);

    struct path_list *arguments = &launch->arguments;
    path_list_add(arguments, "afl-fuzz");
    path_list_add(arguments, "-i%s/" ENGINE_INPUTS, launch->scratch);
    path_list_add(arguments, "-o%s", launch->scratch);
    path_list_add(arguments, "-t%.0f", engine_seconds(launch->target) * 1000);
    path_list_add(arguments, "--");
    path_list_add(arguments, "%s", launch->program);
    return true;
}

const struct engine afl_engine = {
    .name = "afl",
    .queue = INSTANCE "/queue",
    .crash_folders = (const char *const[]){INSTANCE "/crashes", INSTANCE "/hangs", NULL},
    .copy_mark = ",orig:",
    .prepare = prepare,
};
