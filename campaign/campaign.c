#include "campaign/campaign.h"

#include "campaign/aftercare.h"
#include "campaign/batch/sharing.h"
#include "campaign/disk.h"
#include "campaign/display.h"
#include "campaign/hook.h"
#include "campaign/laboratory.h"
#include "campaign/lines.h"
#include "campaign/pruner.h"
#include "campaign/record.h"
#include "campaign/seeds.h"
#include "campaign/worker.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/temporary.h"
#include "core/text.h"

#include <sched.h>
#include <signal.h>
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

// After a signal, a kill may soon follow.
#define HURRIED_SECONDS 3

#define LAST_HOOK_SECONDS 10

// Measuring the disk takes at most this share of the time.
#define MEASURING_SHARE 0.005

// Of the disk: a worker's channel, logs and working files, in the half that is not the corpus's.
#define WORKER_BYTES (UINT64_C(8) << 20)

const char *const engine_choice_names[ENGINE_CHOICES] = {"libfuzzer", "afl", "both", JOB_ENGINE};

#define ENGINE_COUNT USE_BOTH

static const struct engine *const engines[ENGINE_CHOICES] = {
    [USE_LIBFUZZER] = &libfuzzer_engine, [USE_AFL] = &afl_engine, [USE_FRD] = &frd_engine};

struct campaign {
    struct ledger ledger;
    struct worker *workers;
    size_t worker_count;
    struct laboratory laboratory;
    struct aftercare aftercare;
    struct lines lines;
    struct pruner pruner;
    struct sharing sharing;
    struct hook hook;
    struct build build;
    struct record record;
    struct progress before;      // of all workers, when the engines started
    uint64_t earlier_executions; // of this run's workers, by then
    uint64_t executions;         // of theirs since, once they have stopped
    uint64_t disk;               // bytes
    double measure_at;           // when that is next due, by monotonic_seconds
    bool rebuilt;                // the target's file has changed under the workers
    double finish_by;            // once the engines have stopped; like the next two
    double tended, saved;        // by monotonic_seconds
    bool cut_short;              // the time ran out during an experiment
};

bool campaign_check(const struct campaign_settings *settings, struct error *error)
{
    if (settings->corpus && !file_exists(settings->corpus))
        return fail_errno(error, "%s: cannot open the corpus", settings->corpus);
    uint64_t least = WORKER_BYTES * MAX(settings->jobs, ENGINE_COUNT);
    if (settings->disk_limit < least)
        return fail(error, "--max-disk: these workers need at least %s", size_text(least).text);
    struct environment given = {0};
    if (settings->target->inject && environment_inject(&given, settings->target->inject, error) &&
        environment_is_damaged(&given, (1U << given.fault_count) - 1))
        return fail(error, "--inject: nothing that follows from damage is a finding, so a campaign "
                           "would have nothing to look for; replay shows what damage does");
    if (target_is_job(settings->target) != (settings->engines == USE_FRD))
        return fail(error, "--engine: a framework job (--frd) has its own engine, " JOB_ENGINE
                           ", which fuzzes nothing else");
    for (size_t engine = 0; engine < ENGINE_CHOICES; engine++)
        if ((settings->engines == USE_BOTH ? engine < ENGINE_COUNT : settings->engines == engine) &&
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

static bool open_workers(struct campaign *campaign, struct error *error)
{
    const struct campaign_settings *settings = campaign->ledger.settings;
    bool both = settings->engines == USE_BOTH;
    unsigned engine_count = both ? ENGINE_COUNT : 1;
    bool done = !both || settings->jobs != 1 || keep_to_one_core(error);
    unsigned count = MAX(settings->jobs, engine_count);
    campaign->workers = memory_allocate(count, sizeof *campaign->workers);
    for (unsigned i = 0; done && i < count; i++) {
        const struct engine *engine = engines[both ? i % engine_count : settings->engines];
        char *name = text_format("%s-%u", engine->name, i / engine_count);
        done = worker_open(&campaign->workers[campaign->worker_count++], &campaign->ledger, engine,
                           name, error);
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

// In any run on this build.
static bool engines_have_launched(const struct campaign *campaign)
{
    for (size_t i = 0; i < campaign->worker_count; i++)
        if (campaign->workers[i].account.progress.kernel_launches)
            return true;
    return false;
}

static bool stop_workers(struct campaign *campaign, struct error *error)
{
    bool done = true;
    for (size_t i = 0; i < campaign->worker_count; i++)
        worker_ask_to_stop(&campaign->workers[i]);
    for (size_t i = 0; i < campaign->worker_count; i++)
        done = worker_stop(&campaign->workers[i], done ? error : &(struct error){0}) && done;
    return done;
}

// The engines' own files go with them, and they start again at their next turn.
static bool bound_disk(struct campaign *campaign, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    double start = monotonic_seconds();
    if (start < campaign->measure_at)
        return true;
    campaign->disk = disk_measure_home(ledger->store.home);
    campaign->measure_at = start + (monotonic_seconds() - start) / MEASURING_SHARE;
    if (campaign->disk <= ledger->settings->disk_limit)
        return true;
    display_line("quench: the folder has grown to %s, past --max-disk; the engines start again",
                 size_text(campaign->disk).text);
    return stop_workers(campaign, error) && disk_make_room(ledger, error);
}

static bool save_and_show(struct campaign *campaign, struct error *error)
{
    const struct ledger *ledger = &campaign->ledger;
    struct progress total = campaign->before;
    for (size_t i = 0; i < campaign->worker_count; i++) {
        if (!worker_save(&campaign->workers[i], error))
            return false;
        total.edges = MAX(total.edges, campaign->workers[i].account.progress.edges);
        total.rate += campaign->workers[i].account.progress.rate;
    }
    total.executions += count_executions(campaign) - campaign->earlier_executions;
    total.corpus = ledger->pool.count;
    total.seconds = ledger_seconds(ledger);
    if (!bound_disk(campaign, error))
        return false;
    display_progress(&total, ledger->announced, campaign->disk);
    return true;
}

static bool tend(struct campaign *campaign, struct error *error)
{
    campaign->rebuilt = build_has_changed(&campaign->build);
    if (campaign->rebuilt)
        return true;
    for (size_t i = 0; i < campaign->worker_count; i++)
        if (!worker_tend(&campaign->workers[i], error))
            return false;
    hook_tend(&campaign->hook);
    process_reap_adopted();
    campaign->tended = monotonic_seconds();
    if (campaign->tended - campaign->saved < SAVE_SECONDS)
        return true;
    campaign->saved = campaign->tended;
    return save_and_show(campaign, error) && lines_tend(&campaign->lines, error);
}

static bool has_time(const struct campaign *campaign)
{
    return !interrupt_pending() && !campaign->rebuilt &&
           monotonic_seconds() - campaign->ledger.start < campaign->ledger.settings->seconds;
}

static bool tend_during_experiment(void *context, struct error *error)
{
    struct campaign *campaign = context;
    campaign->cut_short = !has_time(campaign);
    double start = monotonic_seconds();
    bool done = !campaign->cut_short &&
                (start - campaign->tended < TEND_MICROSECONDS / 1e6 || tend(campaign, error));
    campaign->ledger.tending += monotonic_seconds() - start;
    return done;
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
    if (finishing)
        hook_tend(&campaign->hook);
    campaign->cut_short =
        finishing ? monotonic_seconds() > campaign->finish_by : !goes_on(campaign);
    return !campaign->cut_short && (finishing || tend_during_experiment(campaign, error));
}

static bool is_excused(const struct campaign *campaign)
{
    return campaign->cut_short || interrupt_pending();
}

// A signal that came before leaves a moment for this; one that comes now ends it.
static bool finish(struct campaign *campaign, struct error *error)
{
    double now = monotonic_seconds(), share = (now - campaign->ledger.start) * FINISHING_SHARE;
    int signal = interrupt_take();
    share = MIN(MAX(share, LEAST_FINISHING_SECONDS), MOST_FINISHING_SECONDS);
    campaign->finish_by = now + (signal ? HURRIED_SECONDS : share);
    campaign->aftercare.deadline = campaign->finish_by;
    campaign->cut_short = false;
    bool done = aftercare_finish(&campaign->aftercare, error) || is_excused(campaign);
    if (signal)
        raise(signal);
    return done;
}

static bool supervise(struct campaign *campaign, struct error *error)
{
    const struct campaign_settings *settings = campaign->ledger.settings;
    display_line(
        "quench: fuzzing %s with %s from %zu case%s; Ctrl-C ends it", settings->target->name,
        settings->engines == USE_BOTH ? "both engines" : engine_choice_names[settings->engines],
        COUNTED(campaign->ledger.pool.count));
    if (!store_read_progress(&campaign->ledger.store, &campaign->before, error))
        return false;
    campaign->earlier_executions = count_executions(campaign);
    campaign->ledger.start = monotonic_seconds();
    campaign->aftercare.deadline = campaign->ledger.start + settings->seconds;
    while (goes_on(campaign)) {
        if (!tend(campaign, error))
            return false;
        bool done = laboratory_work(&campaign->laboratory, error) &&
                    aftercare_work(&campaign->aftercare, error) &&
                    sharing_work(&campaign->sharing, error) &&
                    pruner_work(&campaign->pruner, error);
        if (!done && !is_excused(campaign))
            return false;
        usleep(TEND_MICROSECONDS);
    }
    // A task that was pre-empted just before its end has only a moment left.
    bool has_worked = count_executions(campaign) > campaign->earlier_executions ||
                      (settings->member && engines_have_launched(campaign));
    return has_worked || interrupt_pending() || campaign->rebuilt ||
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

// What an interrupt keeps from being taken in stays in the scratch folders, for the next run.
static bool is_interrupt(const struct error *error)
{
    return interrupt_pending() && text_ends_with(error->message, "interrupted");
}

static bool fuzz(struct campaign *campaign, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    laboratory_open(&campaign->laboratory, ledger, tend_during_experiment, campaign);
    sharing_open(&campaign->sharing, ledger, campaign->build.hash, tend_during_experiment,
                 campaign);
    pruner_open(&campaign->pruner, ledger, tend_during_experiment, campaign);
    bool done =
        (open_workers(campaign, error) && supervise(campaign, error)) || is_interrupt(error);
    laboratory_close(&campaign->laboratory);
    sharing_close(&campaign->sharing);
    pruner_close(&campaign->pruner);
    struct error later;
    if (!stop_workers(campaign, &later) && done && !is_interrupt(&later)) {
        *error = later;
        done = false;
    }
    campaign->executions = count_executions(campaign) - campaign->earlier_executions;
    for (size_t i = 0; i < campaign->worker_count; i++)
        worker_close(&campaign->workers[i]);
    free(campaign->workers);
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

static bool prepare(struct campaign *campaign, struct runner *runner, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    char *log = path_join(ledger->store.home, "log");
    display_keep_log(log);
    free(log);
    disk_remove_drafts(ledger->store.home);
    return lines_open(&campaign->lines, &ledger->store, campaign->build.hash, error) &&
           recover_workers(ledger, error) &&
           record_open(&campaign->record, ledger, &campaign->build, runner, error) &&
           seeds_add(ledger, runner, error) && record_add_seeds(&campaign->record, ledger, error);
}

// `failure` is NULL if there was none.
static bool wind_up(struct campaign *campaign, struct error *failure, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    bool refused = failure && ledger_note_refusal(ledger, failure);
    if (failure && disk_was_full(failure))
        fail_within(failure,
                    "the disk is full; make room, and the same command resumes the campaign");
    if (failure)
        display_log(failure->message);
    hook_finish(&campaign->hook,
                monotonic_seconds() + (interrupt_pending() ? HURRIED_SECONDS : LAST_HOOK_SECONDS));
    wait_for_orphans();
    display_clear();
    const char *ending = refused               ? "refusal"
                         : failure             ? "failure"
                         : interrupt_pending() ? "signal"
                         : campaign->rebuilt   ? "rebuilt"
                                               : "limit";
    return record_end(&campaign->record, ledger, ending, failure, error);
}

static bool run_build(struct campaign *campaign, struct runner *runner, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    campaign->hook.ledger = ledger;
    aftercare_open(&campaign->aftercare, ledger, tend_during_aftercare, campaign);
    bool prepared = prepare(campaign, runner, error);
    runner_close(runner);
    bool done = prepared ? fuzz(campaign, error) : is_interrupt(error);
    // A target that is being written fails in many ways.
    campaign->rebuilt |= build_has_changed(&campaign->build);
    done = campaign->rebuilt || (done && finish(campaign, error));
    aftercare_close(&campaign->aftercare);
    done = lines_finish(&campaign->lines, done ? error : &(struct error){0}) && done;
    if (done && prepared && !campaign->rebuilt)
        tell_of_idle_faults(ledger);
    return wind_up(campaign, done ? NULL : error, done ? error : &(struct error){0}) && done;
}

// Takes what it has used from the limits of `rest`, and says whether to run again for a new build.
static bool run_once(struct campaign_settings *rest, bool *started, bool *again,
                     struct error *error)
{
    struct campaign campaign = {0};
    struct ledger *ledger = &campaign.ledger;
    struct runner runner = {0};
    // The runner comes first: it compiles the kernels, and a mistyped defect leaves no folder.
    bool opened = campaign_check(rest, error) && build_read(&campaign.build, rest->target, error) &&
                  counting_open(&campaign.lines.counting, error) &&
                  runner_open(&runner, rest->target, error) &&
                  ledger_open(ledger, rest, runner.detectors, error);
    *started |= opened;
    bool done = opened && run_build(&campaign, &runner, error);
    rest->seconds -= ledger_seconds(ledger) - ledger->earlier_seconds;
    rest->executions -= MIN(rest->executions, campaign.executions);
    *again = done && campaign.rebuilt && rest->seconds > 0 && rest->executions;
    if (*again) {
        display_line("quench: %s has changed; starting again with it", campaign.build.path);
        build_wait_for_rest(&campaign.build);
        *again = !interrupt_pending();
    }
    display_keep_log(NULL);
    runner_close(&runner);
    lines_close(&campaign.lines);
    record_close(&campaign.record);
    build_free(&campaign.build);
    ledger_close(ledger);
    return done || (*started && is_interrupt(error));
}

bool campaign_run(const struct campaign_settings *settings, bool *started, struct error *error)
{
    struct campaign_settings rest = *settings;
    bool done = temporary_gather(error), again = done;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *started = false;
    while (again)
        done = run_once(&rest, started, &again, error);
    temporary_release();
    return done;
}
