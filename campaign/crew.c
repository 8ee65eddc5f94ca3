#include "campaign/crew.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"

#include <sched.h>
#include <stdlib.h>

// Of the disk: a worker's channel, logs and working files, in the half that is not the corpus's.
#define WORKER_BYTES (UINT64_C(8) << 20)

#define ENGINE_COUNT USE_BOTH

static const struct engine *const engines[ENGINE_CHOICES] = {
    [USE_LIBFUZZER] = &libfuzzer_engine, [USE_AFL] = &afl_engine, [USE_FRD] = &frd_engine};

bool crew_check(const struct campaign_settings *settings, struct error *error)
{
    uint64_t least = WORKER_BYTES * MAX(settings->jobs, ENGINE_COUNT);
    if (settings->disk_limit < least)
        return fail(error, "--max-disk: these workers need at least %s", size_text(least).text);
    if (target_is_job(settings->target) != (settings->engines == USE_FRD))
        return fail(error, "--engine: a framework job (--frd) has its own engine, " JOB_ENGINE
                           ", which fuzzes nothing else");
    for (size_t engine = 0; engine < ENGINE_CHOICES; engine++)
        if ((settings->engines == USE_BOTH ? engine < ENGINE_COUNT : settings->engines == engine) &&
            !worker_check(engines[engine], settings->target, error))
            return false;
    return true;
}

bool crew_recover(struct ledger *ledger, struct error *error)
{
    struct path_list folders = {0};
    bool done = store_list_workers(&ledger->store, &folders, error);
    for (size_t i = 0; i < folders.count; i++) {
        const char *name = path_name(folders.paths[i]);
        for (size_t engine = 0; done && engine < ENGINE_CHOICES; engine++) {
            if (!engines[engine] || !store_owns(&ledger->store, folders.paths[i]) ||
                !text_starts_with(name, engines[engine]->name))
                continue;
            struct worker worker;
            done = worker_open(&worker, ledger, engines[engine], name, error);
            worker_close(&worker);
        }
    }
    path_list_free(&folders);
    return done;
}

// The workers inherit it.
static bool keep_to_one_core(struct error *error)
{
    cpu_set_t cores;
    int core = sched_getcpu();
    CPU_ZERO(&cores);
    CPU_SET((size_t)MAX(core, 0), &cores);
    display_line("quench: with one job, the two engines share one core");
    return sched_setaffinity(0, sizeof cores, &cores) == 0 ||
           fail_errno(error, "cannot keep both engines to one core");
}

bool crew_open(struct crew *crew, struct ledger *ledger, struct error *error)
{
    const struct campaign_settings *settings = ledger->settings;
    bool both = settings->engines == USE_BOTH;
    unsigned engine_count = both ? ENGINE_COUNT : 1;
    bool done = !both || settings->jobs != 1 || keep_to_one_core(error);
    unsigned count = MAX(settings->jobs, engine_count);
    crew->workers = memory_allocate(count, sizeof *crew->workers);
    for (unsigned i = 0; done && i < count; i++) {
        const struct engine *engine = engines[both ? i % engine_count : settings->engines];
        char *name = text_format("%s-%u", engine->name, i / engine_count);
        done = worker_open(&crew->workers[crew->count++], ledger, engine, name, error);
        free(name);
    }
    return done;
}

void crew_close(struct crew *crew)
{
    for (size_t i = 0; i < crew->count; i++)
        worker_close(&crew->workers[i]);
    free(crew->workers);
    *crew = (struct crew){0};
}

bool crew_tend(struct crew *crew, struct error *error)
{
    for (size_t i = 0; i < crew->count; i++)
        if (!worker_tend(&crew->workers[i], error))
            return false;
    return true;
}

bool crew_save(struct crew *crew, struct progress *total, struct error *error)
{
    for (size_t i = 0; i < crew->count; i++) {
        if (!worker_save(&crew->workers[i], error))
            return false;
        total->edges = MAX(total->edges, crew->workers[i].account.progress.edges);
        total->rate += crew->workers[i].account.progress.rate;
    }
    return true;
}

bool crew_stop(struct crew *crew, struct error *error)
{
    bool done = true;
    for (size_t i = 0; i < crew->count; i++)
        worker_ask_to_stop(&crew->workers[i]);
    for (size_t i = 0; i < crew->count; i++)
        done = worker_stop(&crew->workers[i], done ? error : &(struct error){0}) && done;
    return done;
}

uint64_t crew_executions(const struct crew *crew)
{
    uint64_t executions = 0;
    for (size_t i = 0; i < crew->count; i++)
        executions += crew->workers[i].account.progress.executions;
    return executions;
}

bool crew_has_launched(const struct crew *crew)
{
    for (size_t i = 0; i < crew->count; i++)
        if (crew->workers[i].account.progress.kernel_launches)
            return true;
    return false;
}
