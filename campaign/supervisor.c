#include "campaign/supervisor.h"

#include "campaign/disk.h"
#include "campaign/display.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"

#include <signal.h>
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

static uint64_t new_executions(const struct supervisor *supervisor)
{
    return crew_executions(&supervisor->crew) - supervisor->earlier_executions;
}

// The engines' own files go with them, and they start again at their next turn.
static bool bound_disk(struct supervisor *supervisor, struct error *error)
{
    struct ledger *ledger = supervisor->ledger;
    double start = monotonic_seconds();
    if (start < supervisor->measure_at)
        return true;
    supervisor->disk = disk_measure_home(ledger->store.home);
    supervisor->measure_at = start + (monotonic_seconds() - start) / MEASURING_SHARE;
    if (supervisor->disk <= ledger->settings->disk_limit)
        return true;
    display_line("quench: the folder has grown to %s, past --max-disk; the engines start again",
                 size_text(supervisor->disk).text);
    return crew_stop(&supervisor->crew, error) && disk_make_room(ledger, error);
}

static bool save_and_show(struct supervisor *supervisor, struct error *error)
{
    const struct ledger *ledger = supervisor->ledger;
    struct progress total = supervisor->before;
    if (!crew_save(&supervisor->crew, &total, error))
        return false;
    total.executions += new_executions(supervisor);
    total.corpus = ledger->pool.count;
    total.seconds = ledger_seconds(ledger);
    if (!bound_disk(supervisor, error))
        return false;
    display_progress(&total, ledger->announced, supervisor->disk);
    return true;
}

static bool tend(struct supervisor *supervisor, struct error *error)
{
    supervisor->rebuilt = build_has_changed(supervisor->build);
    if (supervisor->rebuilt)
        return true;
    if (!crew_tend(&supervisor->crew, error))
        return false;
    hook_tend(&supervisor->hook);
    process_reap_adopted();
    supervisor->tended = monotonic_seconds();
    if (supervisor->tended - supervisor->saved < SAVE_SECONDS)
        return true;
    supervisor->saved = supervisor->tended;
    return save_and_show(supervisor, error) && lines_tend(supervisor->lines, error);
}

static bool has_time(const struct supervisor *supervisor)
{
    return !interrupt_pending() && !supervisor->rebuilt &&
           monotonic_seconds() - supervisor->ledger->start < supervisor->ledger->settings->seconds;
}

static bool tend_during_experiment(void *context, struct error *error)
{
    struct supervisor *supervisor = context;
    supervisor->cut_short = !has_time(supervisor);
    double start = monotonic_seconds();
    bool done = !supervisor->cut_short &&
                (start - supervisor->tended < TEND_MICROSECONDS / 1e6 || tend(supervisor, error));
    supervisor->ledger->tending += monotonic_seconds() - start;
    return done;
}

static bool goes_on(const struct supervisor *supervisor)
{
    return has_time(supervisor) &&
           new_executions(supervisor) < supervisor->ledger->settings->executions;
}

static bool tend_during_aftercare(void *context, struct error *error)
{
    struct supervisor *supervisor = context;
    bool finishing = supervisor->finish_by > 0;
    if (finishing)
        hook_tend(&supervisor->hook);
    supervisor->cut_short =
        finishing ? monotonic_seconds() > supervisor->finish_by : !goes_on(supervisor);
    return !supervisor->cut_short && (finishing || tend_during_experiment(supervisor, error));
}

void supervisor_open(struct supervisor *supervisor, struct ledger *ledger,
                     const struct build *build, struct lines *lines)
{
    *supervisor = (struct supervisor){
        .ledger = ledger, .build = build, .lines = lines, .hook.ledger = ledger};
    aftercare_open(&supervisor->aftercare, ledger, tend_during_aftercare, supervisor);
}

static bool is_excused(const struct supervisor *supervisor)
{
    return supervisor->cut_short || interrupt_pending();
}

static bool supervise(struct supervisor *supervisor, struct error *error)
{
    const struct campaign_settings *settings = supervisor->ledger->settings;
    display_line(
        "quench: fuzzing %s with %s from %zu case%s; Ctrl-C ends it", settings->target->name,
        settings->engines == USE_BOTH ? "both engines" : engine_choice_names[settings->engines],
        COUNTED(supervisor->ledger->pool.count));
    if (!store_read_progress(&supervisor->ledger->store, &supervisor->before, error))
        return false;
    supervisor->earlier_executions = crew_executions(&supervisor->crew);
    supervisor->ledger->start = monotonic_seconds();
    supervisor->aftercare.deadline = supervisor->ledger->start + settings->seconds;
    while (goes_on(supervisor)) {
        if (!tend(supervisor, error))
            return false;
        bool done = laboratory_work(&supervisor->laboratory, error) &&
                    aftercare_work(&supervisor->aftercare, error) &&
                    sharing_work(&supervisor->sharing, error) &&
                    pruner_work(&supervisor->pruner, error);
        if (!done && !is_excused(supervisor))
            return false;
        usleep(TEND_MICROSECONDS);
    }
    // A task that was pre-empted just before its end has only a moment left.
    bool has_worked =
        new_executions(supervisor) || (settings->member && crew_has_launched(&supervisor->crew));
    return has_worked || interrupt_pending() || supervisor->rebuilt ||
           json_array_size(supervisor->ledger->signatures) ||
           fail_unsupported(error, "the time ran out before the engines had run any input");
}

bool is_interrupt(const struct error *error)
{
    return interrupt_pending() && text_ends_with(error->message, "interrupted");
}

bool supervisor_fuzz(struct supervisor *supervisor, struct error *error)
{
    struct ledger *ledger = supervisor->ledger;
    laboratory_open(&supervisor->laboratory, ledger, tend_during_experiment, supervisor);
    sharing_open(&supervisor->sharing, ledger, supervisor->build->hash, tend_during_experiment,
                 supervisor);
    pruner_open(&supervisor->pruner, ledger, tend_during_experiment, supervisor);
    bool done = (crew_open(&supervisor->crew, ledger, error) && supervise(supervisor, error)) ||
                is_interrupt(error);
    laboratory_close(&supervisor->laboratory);
    sharing_close(&supervisor->sharing);
    pruner_close(&supervisor->pruner);
    struct error later;
    if (!crew_stop(&supervisor->crew, &later) && done && !is_interrupt(&later)) {
        *error = later;
        done = false;
    }
    supervisor->executions = new_executions(supervisor);
    crew_close(&supervisor->crew);
    return done;
}

bool supervisor_finish(struct supervisor *supervisor, struct error *error)
{
    double now = monotonic_seconds(), share = (now - supervisor->ledger->start) * FINISHING_SHARE;
    int signal = interrupt_take();
    share = MIN(MAX(share, LEAST_FINISHING_SECONDS), MOST_FINISHING_SECONDS);
    supervisor->finish_by = now + (signal ? HURRIED_SECONDS : share);
    supervisor->aftercare.deadline = supervisor->finish_by;
    supervisor->cut_short = false;
    bool done = aftercare_finish(&supervisor->aftercare, error) || is_excused(supervisor);
    if (signal)
        raise(signal);
    return done;
}

// A fork server and its child die just after their engine, and by then they are our children.
static void wait_for_orphans(void)
{
    double deadline = monotonic_seconds() + ORPHAN_SECONDS;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && monotonic_seconds() < deadline;)
        if (!ended)
            usleep(TEND_MICROSECONDS / 10);
}

void supervisor_close(struct supervisor *supervisor)
{
    aftercare_close(&supervisor->aftercare);
    hook_finish(&supervisor->hook,
                monotonic_seconds() + (interrupt_pending() ? HURRIED_SECONDS : LAST_HOOK_SECONDS));
    wait_for_orphans();
}
