#include "campaign/campaign.h"

#include "campaign/disk.h"
#include "campaign/display.h"
#include "campaign/record.h"
#include "campaign/seeds.h"
#include "campaign/supervisor.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/temporary.h"

#include <stdlib.h>
#include <sys/prctl.h>

const char *const engine_choice_names[ENGINE_CHOICES] = {"libfuzzer", "afl", "both", JOB_ENGINE};

// One run, on one build of the target.
struct campaign {
    struct ledger ledger;
    struct build build;
    struct lines lines;
    struct record record;
    struct supervisor supervisor;
};

bool campaign_check(const struct campaign_settings *settings, struct error *error)
{
    if (settings->corpus && !file_exists(settings->corpus))
        return fail_errno(error, "%s: cannot open the corpus", settings->corpus);
    struct environment given = {0};
    if (settings->target->inject && environment_inject(&given, settings->target->inject, error) &&
        environment_is_damaged(&given, (1U << given.fault_count) - 1))
        return fail(error, "--inject: nothing that follows from damage is a finding, so a campaign "
                           "would have nothing to look for; replay shows what damage does");
    return crew_check(settings, error);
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

// The workers run most inputs without the checks for races, which takes other translations of the
// kernels. Those too are compiled before the clock starts.
static bool compile_for_first_looks(const struct campaign_settings *settings, struct error *error)
{
    struct target lighter = *settings->target;
    if (settings->thorough || lighter.program.count || !(lighter.checks & WATCHING_CHECKS))
        return true;
    lighter.checks &= ~WATCHING_CHECKS;
    struct runner runner;
    bool done = runner_open(&runner, &lighter, error);
    runner_close(&runner);
    return done;
}

static bool prepare(struct campaign *campaign, struct runner *runner, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    char *log = path_join(ledger->store.home, "log");
    display_keep_log(log);
    free(log);
    disk_remove_drafts(ledger->store.home);
    return lines_open(&campaign->lines, &ledger->store, campaign->build.hash, error) &&
           crew_recover(ledger, error) &&
           record_open(&campaign->record, ledger, &campaign->build, runner, error) &&
           seeds_add(ledger, runner, error) && record_add_seeds(&campaign->record, ledger, error) &&
           compile_for_first_looks(ledger->settings, error);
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
    supervisor_close(&campaign->supervisor);
    display_clear();
    const char *ending = refused                        ? "refusal"
                         : failure                      ? "failure"
                         : interrupt_pending()          ? "signal"
                         : campaign->supervisor.rebuilt ? "rebuilt"
                                                        : "limit";
    return record_end(&campaign->record, ledger, ending, failure, error);
}

static bool run_build(struct campaign *campaign, struct runner *runner, struct error *error)
{
    struct ledger *ledger = &campaign->ledger;
    struct supervisor *supervisor = &campaign->supervisor;
    supervisor_open(supervisor, ledger, &campaign->build, &campaign->lines);
    bool prepared = prepare(campaign, runner, error);
    runner_close(runner);
    bool done = prepared ? supervisor_fuzz(supervisor, error) : is_interrupt(error);
    // A target that is being written fails in many ways.
    supervisor->rebuilt |= build_has_changed(&campaign->build);
    done = supervisor->rebuilt || (done && supervisor_finish(supervisor, error));
    done = lines_finish(&campaign->lines, done ? error : &(struct error){0}) && done;
    if (done && prepared && !supervisor->rebuilt)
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
    rest->executions -= MIN(rest->executions, campaign.supervisor.executions);
    *again = done && campaign.supervisor.rebuilt && rest->seconds > 0 && rest->executions;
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
