#include "campaign/campaign.h"

#include "campaign/aftercare.h"
#include "campaign/display.h"
#include "campaign/laboratory.h"
#include "campaign/lines.h"
#include "campaign/seeds.h"
#include "campaign/worker.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEND_MICROSECONDS 100000
#define SAVE_SECONDS 1
#define ORPHAN_SECONDS 5

// After the engines have stopped, the buckets get this share of their time more, within limits.
#define FINISHING_SHARE 0.1
#define LEAST_FINISHING_SECONDS 5
#define MOST_FINISHING_SECONDS 120

const char *const engine_choice_names[ENGINE_CHOICES] = {"libfuzzer", "afl", "both"};

#define ENGINE_COUNT USE_BOTH

static const struct engine *const engines[ENGINE_COUNT] = {
    [USE_LIBFUZZER] = &libfuzzer_engine, [USE_AFL] = &afl_engine};

struct campaign {
    struct ledger ledger;
    struct worker *workers;
    size_t worker_count;
    struct laboratory laboratory;
    struct aftercare aftercare;
    struct lines lines;
    uint64_t earlier_executions;
    double finish_by;     // once the engines have stopped; like the next two
    double tended, saved; // by monotonic_seconds
    bool cut_short;       // the time ran out during an experiment
};

static bool check_needs(const struct campaign_settings *settings, struct error *error)
{
    if (settings->corpus && !file_exists(settings->corpus))
        return fail_errno(error, "%s: cannot open the corpus", settings->corpus);
    struct environment given = {0};
    if (settings->target->inject && environment_inject(&given, settings->target->inject, error) &&
        environment_is_damaged(&given, (1U << given.fault_count) - 1))
        return fail(error, "--inject: nothing that follows from damage is a finding, so a campaign "
                           "would have nothing to look for; replay shows what damage does");
    for (size_t engine = 0; engine < ENGINE_COUNT; engine++)
        if ((settings->engines == USE_BOTH || settings->engines == engine) &&
            !worker_check(engines[engine], settings->target, error))
            return false;
    return true;
}

// The workers of a killed run may not be those of this one, and may have left findings behind.
static bool recover_workers(struct ledger *ledger, struct error *error)
{
    struct path_list folders = {0};
    bool done = store_list_workers(&ledger->store, &folders, error);
    for (size_t i = 0; i < folders.count; i++) {
        const char *name = path_name(folders.paths[i]);
        for (size_t engine = 0; done && engine < ENGINE_COUNT; engine++) {
            if (!store_owns(&ledger->store, folders.paths[i]) ||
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

static bool open_workers(struct campaign *campaign, struct error *error)
{
    const struct campaign_settings *settings = campaign->ledger.settings;
    bool both = settings->engines == USE_BOTH;
    unsigned engine_count = both ? ENGINE_COUNT : 1;
    bool done = !both || settings->jobs != 1 || keep_to_one_core(error);
    for (unsigned i = 0; done && i < MAX(settings->jobs, engine_count); i++) {
        const struct engine *engine = engines[both ? i % engine_count : settings->engines];
        char *name = text_format("%s-%u", engine->name, i / engine_count);
        done = worker_open(APPEND(campaign->workers, campaign->worker_count), &campaign->ledger,
                           engine, name, error);
        free(name);
    }
    return done;
}

static uint64_t count_executions(const struct campaign *campaign)
{
    uint64_t executions = 0;
    for (size_t i = 0; i < campaign->worker_count; i++)
        executions += campaign->workers[i].account.progress.executions;
    return executions;
}

static bool save_and_show(struct campaign *campaign, struct error *error)
{
    struct progress total;
    for (size_t i = 0; i < campaign->worker_count; i++)
        if (!worker_save(&campaign->workers[i], error))
            return false;
    if (!store_read_progress(&campaign->ledger.store, &total, error))
        return false;
    display_progress(&total, campaign->ledger.announced);
    return true;
}

static bool tend(struct campaign *campaign, struct error *error)
{
    for (size_t i = 0; i < campaign->worker_count; i++)
        if (!worker_tend(&campaign->workers[i], error))
            return false;
    campaign->tended = monotonic_seconds();
    if (campaign->tended - campaign->saved < SAVE_SECONDS)
        return true;
    campaign->saved = campaign->tended;
    return save_and_show(campaign, error) && lines_tend(&campaign->lines, error);
}

static bool has_time(const struct campaign *campaign)
{
    return !interrupt_pending() &&
           monotonic_seconds() - campaign->ledger.start < campaign->ledger.settings->seconds;
}

static bool tend_during_experiment(void *context, struct error *error)
{
    struct campaign *campaign = context;
    campaign->cut_short = !has_time(campaign);
    return !campaign->cut_short &&
           (monotonic_seconds() - campaign->tended < TEND_MICROSECONDS / 1e6 ||
            tend(campaign, error));
}

static bool goes_on(const struct campaign *campaign)
{
    return has_time(campaign) && count_executions(campaign) - campaign->earlier_executions <
                                     campaign->ledger.settings->executions;
}

static bool tend_during_aftercare(void *context, struct error *error)
{
    struct campaign *campaign = context;
    bool finishing = campaign->finish_by > 0;
    campaign->cut_short =
        finishing ? monotonic_seconds() > campaign->finish_by : !goes_on(campaign);
    return !campaign->cut_short && (finishing || tend_during_experiment(campaign, error));
}

static bool is_excused(const struct campaign *campaign)
{
    return campaign->cut_short || interrupt_pending();
}

static bool finish(struct campaign *campaign, struct error *error)
{
    double now = monotonic_seconds(), share = (now - campaign->ledger.start) * FINISHING_SHARE;
    campaign->finish_by = now + MIN(MAX(share, LEAST_FINISHING_SECONDS), MOST_FINISHING_SECONDS);
    campaign->aftercare.deadline = campaign->finish_by;
    campaign->cut_short = false;
    return interrupt_pending() || aftercare_finish(&campaign->aftercare, error) ||
           is_excused(campaign);
}

static bool supervise(struct campaign *campaign, struct error *error)
{
    const struct campaign_settings *settings = campaign->ledger.settings;
    display_line(
        "quench: fuzzing %s with %s from %zu case%s; Ctrl-C ends it", settings->target->name,
        settings->engines == USE_BOTH ? "both engines" : engine_choice_names[settings->engines],
        COUNTED(campaign->ledger.pool.count));
    campaign->earlier_executions = count_executions(campaign);
    campaign->ledger.start = monotonic_seconds();
    campaign->aftercare.deadline = campaign->ledger.start + settings->seconds;
    while (goes_on(campaign)) {
        if (!tend(campaign, error))
            return false;
        bool done = laboratory_work(&campaign->laboratory, error) &&
                    aftercare_work(&campaign->aftercare, error);
        if (!done && !is_excused(campaign))
            return false;
        usleep(TEND_MICROSECONDS);
    }
    return count_executions(campaign) > campaign->earlier_executions || interrupt_pending() ||
           json_array_size(campaign->ledger.signatures) ||
           fail_unsupported(error, "the time ran out before the engines had run any input");
}

// A fork server and its child die just after their engine, and by then they are our children.
static void wait_for_orphans(void)
{
    double deadline = monotonic_seconds() + ORPHAN_SECONDS;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && monotonic_seconds() < deadline;)
        if (!ended)
            usleep(TEND_MICROSECONDS / 10);
}

static bool fuzz(struct campaign *campaign, struct error *error)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    laboratory_open(&campaign->laboratory, &campaign->ledger, tend_during_experiment, campaign);
    aftercare_open(&campaign->aftercare, &campaign->ledger, tend_during_aftercare, campaign);
    bool done = open_workers(campaign, error) && supervise(campaign, error);
    laboratory_close(&campaign->laboratory);
    for (size_t i = 0; i < campaign->worker_count; i++) {
        struct error later;
        done = worker_stop(&campaign->workers[i], done ? error : &later) && done;
        worker_close(&campaign->workers[i]);
    }
    free(campaign->workers);
    done = done && finish(campaign, error);
    aftercare_close(&campaign->aftercare);
    wait_for_orphans();
    display_clear();
    return done;
}

static void tell_of_idle_faults(const struct ledger *ledger)
{
    const char *words = ledger->settings->target->inject;
    struct environment given = {0};
    environment_inject(&given, words ? words : "", &(struct error){0});
    for (uint32_t i = 0; i < given.fault_count; i++) {
        char *text = fault_text(&given.faults[i]);
        if (!(ledger->given_fired >> i & 1))
            display_line("quench: the fault %s never fired", text);
        free(text);
    }
}

bool campaign_run(const struct campaign_settings *settings, bool *started, struct error *error)
{
    struct campaign campaign = {0};
    struct ledger *ledger = &campaign.ledger;
    struct runner runner = {0};
    // The runner comes first: it compiles the kernels, and a mistyped defect leaves no folder.
    *started = check_needs(settings, error) && counting_open(&campaign.lines.counting, error) &&
               runner_open(&runner, settings->target, error) &&
               ledger_open(ledger, settings, runner.detectors, error);
    bool done = *started &&
                lines_open(&campaign.lines, &ledger->store, settings->target->name, error) &&
                recover_workers(ledger, error) && seeds_add(ledger, &runner, error);
    runner_close(&runner);
    done = done && fuzz(&campaign, error);
    done = lines_finish(&campaign.lines, done ? error : &(struct error){0}) && done;
    lines_close(&campaign.lines);
    if (done)
        tell_of_idle_faults(ledger);
    ledger_close(ledger);
    return done;
}
