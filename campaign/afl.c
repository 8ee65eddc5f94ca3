#include "campaign/engine.h"
#include "core/bytes.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "injectors/payload/any_fed.h"
#include "injectors/payload/mutator.h"

#include <stdlib.h>
#include <string.h>

// afl-fuzz names this folder of its output itself.
#define INSTANCE "default"

// The cases of others come to it as the queue of a main instance beside its own.
#define OTHERS "others"

static const char *const settings[] = {
    "AFL_FAST_CAL=1",
    // Run on the machine as it is set up. Our programs dump no core, so a handler delays nothing.
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_SKIP_CPUFREQ=1", "AFL_NO_AFFINITY=1",
    // The kernels are compiled by now, but their cache may have been emptied since.
    "AFL_FORKSRV_INIT_TMOUT=1800000", "AFL_NO_UI=1",
    "AFL_SYNC_TIME=1", // in minutes
};

static bool mutate_cases(struct engine_launch *launch, struct error *error)
{
    char *mutator = installed_path("lib/quench/afl-mutator.so", error);
    if (!mutator)
        return false;
    char *detectors = detectors_format(launch->detectors);
    path_list_add(&launch->environment, "AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator);
    path_list_add(&launch->environment, DETECTORS_VARIABLE "=%s", detectors);
    // Byte mutations only break the case's encoding, and so does trimming.
    path_list_add(&launch->environment, "AFL_CUSTOM_MUTATOR_ONLY=1");
    path_list_add(&launch->environment, "AFL_DISABLE_TRIM=1");
    free(detectors);
    free(mutator);
    return true;
}

// The libraries are for the target, not for afl-fuzz.
static void pass_preload_on(struct path_list *environment)
{
    for (size_t i = 0, count = environment->count; i < count; i++)
        if (text_starts_with(environment->paths[i], "LD_PRELOAD="))
            path_list_add(environment, "AFL_PRELOAD%s", strchr(environment->paths[i], '='));
    path_list_add(environment, "LD_PRELOAD");
}

// It gets no seed: with a fixed one, afl-fuzz stops timing inputs and so favouring cheap ones.
static bool prepare(struct engine_launch *launch, struct error *error)
{
    char *program = process_find_program("afl-fuzz");
    bool installed = program;
    free(program);
    if (!installed)
        return fail_unsupported(error, "afl-fuzz is not in PATH; install AFL++ (Debian's afl++)%s",
                                launch->target->program.count ? "" : ", or use --engine libfuzzer");
    if (launch->detectors && !mutate_cases(launch, error))
        return false;
    pass_preload_on(&launch->environment);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        path_list_add(&launch->environment, "%s", settings[i]);

    struct path_list *arguments = &launch->arguments;
    path_list_add(arguments, "afl-fuzz");
    path_list_add(arguments, "-i%s/" ENGINE_INPUTS, launch->scratch);
    path_list_add(arguments, "-o%s", launch->scratch);
    path_list_add(arguments, "-t%.0f", engine_seconds(launch->target) * 1000);
    // The target itself logs the operands of its comparisons, for afl-fuzz to solve.
    if (!launch->detectors)
        path_list_add(arguments, "-c0");
    if (launch->target->program.count) {
        path_list_add(arguments, "-f%s/" CHANNEL_INPUT, launch->channel);
        path_list_add(&launch->environment, "AFL_SKIP_BIN_CHECK=1");
    }
    path_list_add(arguments, "--");
    for (size_t i = 0; i < launch->command.count; i++)
        path_list_add(arguments, "%s", launch->command.paths[i]);
    return true;
}

static uint64_t count_taken(const char *scratch)
{
    char *path = path_join(scratch, INSTANCE "/.synced/" OTHERS);
    struct buffer next = {0};
    bool read = file_read(path, sizeof(uint32_t), &next, &(struct error){0});
    uint64_t count = read && next.size == sizeof(uint32_t) ? load_le32(next.bytes) : 0;
    buffer_free(&next);
    free(path);
    return count;
}

const struct engine afl_engine = {
    .name = "afl",
    .queue = INSTANCE "/queue",
    .crash_folders = (const char *const[]){INSTANCE "/crashes", INSTANCE "/hangs", NULL},
    .inbox = OTHERS "/queue",
    .inbox_mark = OTHERS "/is_main_node",
    .count_taken = count_taken,
    .copy_mark = ",orig:",
    .offer_mark = ",sync:",
    .prepare = prepare,
};
