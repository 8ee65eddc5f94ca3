#include "campaign/worker.h"

#include "campaign/disk.h"
#include "campaign/display.h"
#include "campaign/intake.h"
#include "core/ablation.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "core/units.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// An engine that ends this often in a row, each time this soon and with no finding, is broken.
#define FAILURE_LIMIT 5
#define SHORT_RUN_SECONDS 60

#define STOP_SECONDS 3
#define RATE_SECONDS 10
#define CHANNEL_FOLDER "channel"

static void count_executions(struct worker *worker)
{
    if (!worker->channel.state)
        return;
    const struct looks *looks = &worker->channel.state->looks;
    uint64_t repeats = looks->second_looks, glances = looks->first_looks - repeats;
    uint64_t inputs = worker->channel.state->inputs, launches = worker->channel.state->launches;
    worker->account.progress.executions += (inputs - repeats) - (worker->inputs - worker->repeats);
    worker->account.progress.unchecked_for_races += glances - worker->glances;
    worker->repeats = repeats;
    worker->glances = glances;
    worker->account.progress.kernel_launches += launches - worker->launches;
    worker->account.ledger->given_fired |= worker->channel.state->given_fired;
    worker->inputs = inputs;
    worker->launches = launches;
}

static bool empty_crash_folders(const struct worker *worker, struct error *error)
{
    struct path_list files = {0};
    bool done = true;
    for (const char *const *name = worker->engine->crash_folders; done && *name; name++)
        done = file_list_within(worker->scratch, *name, &files, error);
    for (size_t i = 0; done && i < files.count; i++)
        done = file_remove(files.paths[i], error);
    path_list_free(&files);
    return done;
}

static bool save_history(struct worker *worker, struct error *error)
{
    history_add_sample(&worker->history, &worker->account.progress);
    if (worker->channel.state)
        history_add_gauges(&worker->history, worker->channel.state->gauges);
    return history_write(worker->account.folder, &worker->history, error);
}

// Averaged over the last RATE_SECONDS or so.
static void measure(struct worker *worker)
{
    struct progress *progress = &worker->account.progress;
    uint64_t edges = worker->channel.state ? worker->channel.state->edges : 0;
    if (worker->engine->count_edges && worker->channel.state)
        edges = worker->engine->count_edges(worker->log);
    if (edges > progress->edges) {
        progress->edges = edges;
        progress->covered_at = ledger_seconds(worker->account.ledger);
    }
    count_executions(worker);
    double now = monotonic_seconds();
    double span = MAX(MIN(now - worker->first_started, RATE_SECONDS), now - worker->rated);
    double surplus = (double)(progress->executions - worker->rated_executions) -
                     progress->rate * (now - worker->rated);
    progress->rate = worker->first_started > 0 ? MAX(progress->rate + surplus / span, 0) : 0;
    progress->memory = worker->process.running ? worker->vitals.resident : 0;
    worker->rated = now;
    worker->rated_executions = progress->executions;
}

static bool save_account(struct worker *worker, struct error *error)
{
    measure(worker);
    return account_save(&worker->account, error) && save_history(worker, error) &&
           intake_empty_tallies(worker, error);
}

bool worker_save(struct worker *worker, struct error *error)
{
    return (!worker->process.running || (feed_harvest(&worker->feed, true, error) &&
                                         feed_offer(&worker->feed, worker->inputs, error))) &&
           save_account(worker, error) && display_bound_log(worker->log, error) &&
           empty_crash_folders(worker, error);
}

// The engine of a run that was killed a moment ago may still be writing its last words.
static bool remove_scratch(const struct worker *worker, struct error *error)
{
    double deadline = monotonic_seconds() + STOP_SECONDS;
    while (!file_remove(worker->scratch, error)) {
        if (monotonic_seconds() > deadline)
            return false;
        usleep(100000);
    }
    return true;
}

// With the engine gone, moves all of value out of the scratch folder and removes it.
static bool clear_scratch(struct worker *worker, struct error *error)
{
    char *channel = path_join(worker->scratch, CHANNEL_FOLDER);
    bool done = feed_harvest(&worker->feed, false, error) && save_account(worker, error) &&
                intake_receive_last(worker, channel, error) &&
                intake_empty_tallies(worker, error) && remove_scratch(worker, error);
    feed_end(&worker->feed);
    channel_close(&worker->channel);
    free(channel);
    return done;
}

// Differs between workers, and between the starts of one, which must not walk into the same crash.
static uint32_t engine_seed(const struct worker *worker)
{
    const struct campaign_settings *settings = worker->account.ledger->settings;
    const char *name = path_name(worker->account.folder), *member = settings->member;
    uint64_t seed = settings->seed + (member ? XXH3_64bits(member, strlen(member)) : 0);
    struct random random = {XXH3_64bits_withSeed(name, strlen(name), seed) +
                            worker->account.progress.executions};
    return (uint32_t)(random_next(&random) >> 33);
}

static bool prepare_launch(const struct engine *engine, struct engine_launch *launch,
                           struct error *error)
{
    return target_command(launch->target, engine->name, launch->channel, &launch->command, error) &&
           engine->prepare(launch, error);
}

static void launch_free(struct engine_launch *launch)
{
    path_list_free(&launch->command);
    path_list_free(&launch->arguments);
    path_list_free(&launch->environment);
}

bool worker_check(const struct engine *engine, const struct target *target, struct error *error)
{
    struct engine_launch launch = {.target = target, .channel = "", .scratch = ""};
    bool done = prepare_launch(engine, &launch, error);
    launch_free(&launch);
    return done;
}

static bool start_engine(struct worker *worker, struct error *error)
{
    worker->started = monotonic_seconds();
    worker->crashed = false;
    worker->stop_by = 0;
    worker->vitals = (struct vitals){0};
    uint64_t last_inputs = worker->first_started > 0 ? worker->inputs : UINT64_MAX;
    if (worker->first_started > 0)
        worker->account.progress.restarts++;
    else
        worker->first_started = worker->rated = worker->started;
    worker->signatures_told = worker->inputs = worker->launches = worker->repeats =
        worker->glances = 0;
    char *folder = path_join(worker->scratch, CHANNEL_FOLDER);
    struct engine_launch launch = {
        .target = worker->account.ledger->settings->target,
        .channel = folder,
        .scratch = worker->scratch,
        .detectors = ablation_is_on(WITHOUT_MUTATOR) ? 0 : worker->account.ledger->detectors,
        .seed = engine_seed(worker)};
    bool done = feed_begin(&worker->feed, last_inputs, launch.seed, error) &&
                channel_create(&worker->channel, folder, error) &&
                intake_tell_signatures(worker, error) &&
                target_environment(launch.target, folder, &launch.environment, error) &&
                prepare_launch(worker->engine, &launch, error);
    if (done) {
        worker->channel.state->seed = launch.seed;
        worker->channel.state->samples = true;
        worker->channel.state->looks.checks =
            worker->account.ledger->settings->thorough ? 0 : launch.target->checks;
    }
    struct process_settings settings = {.arguments = path_list_words(&launch.arguments),
                                        .environment = path_list_words(&launch.environment),
                                        .input = "/dev/null",
                                        .output = worker->log,
                                        .errors = worker->log,
                                        .append = true,
                                        .own_group = true,
                                        .tidies_up = true};
    done = done && process_start(&settings, &worker->process, error);
    launch_free(&launch);
    free(folder);
    return done;
}

// `what` tells of the engine, for a start that brought no finding.
static bool count_failure(struct worker *worker, bool in_vain, const char *what,
                          struct error *error)
{
    const char *name = path_name(worker->account.folder);
    if (!disk_check_room(worker->account.folder, error))
        return false;
    worker->failures = in_vain ? worker->failures + 1 : 0;
    if (worker->failures == FAILURE_LIMIT)
        return fail_unsupported(error, "%s %s, %d times in a row; see %s", name, what,
                                FAILURE_LIMIT, worker->log);
    display_line("quench: %s %s, and starts again; see %s", name, what, worker->log);
    return true;
}

static bool take_end(struct worker *worker, struct error *error)
{
    const struct channel_state *state = worker->channel.state;
    bool done = channel_send_death(&worker->channel, error);
    worker->crashed |= state->fired && state->faulted; // with no report
    if (!done || !clear_scratch(worker, error))
        return false;
    if (worker->crashed || worker->refused) {
        worker->failures = 0;
        return true;
    }
    char *what = text_format("ended with status %d and no finding", worker->process.status);
    done = count_failure(worker, monotonic_seconds() - worker->started < SHORT_RUN_SECONDS, what,
                         error);
    free(what);
    return done;
}

// One that leaks is restarted for as long as it gets past its first cases.
static bool treat(struct worker *worker, enum ailment ailment, struct error *error)
{
    const struct campaign_settings *settings = worker->account.ledger->settings;
    bool in_vain =
        worker->inputs <= worker->feed.first_count ||
        (ailment == AILMENT_MEMORY && monotonic_seconds() - worker->started < STOP_SECONDS);
    char *what =
        ailment == AILMENT_STALL
            ? text_format("stalled for %s", clock_text(settings->stall_seconds).text)
            : text_format("grew to %s, past --max-memory", size_text(worker->vitals.resident).text);
    bool done = worker_stop(worker, error) && count_failure(worker, in_vain, what, error);
    free(what);
    return done;
}

bool worker_open(struct worker *worker, struct ledger *ledger, const struct engine *engine,
                 const char *name, struct error *error)
{
    *worker = (struct worker){.engine = engine};
    if (!account_open(&worker->account, ledger, name, engine->name, error) ||
        !history_read(worker->account.folder, &worker->history, error))
        return false;
    char *folder = realpath(worker->account.folder, NULL);
    if (!folder)
        return fail_errno(error, "%s: cannot open", worker->account.folder);
    const char *apart = getenv(SCRATCH_VARIABLE);
    worker->scratch = apart ? path_join(apart, name) : path_join(folder, "scratch");
    worker->log = path_join(worker->account.folder, "log");
    free(folder);
    worker->feed =
        (struct feed){.engine = engine, .account = &worker->account, .scratch = worker->scratch};
    worker->rated_executions = worker->account.progress.executions;
    worker->account.progress.rate = 0;
    return !file_exists(worker->scratch) || clear_scratch(worker, error);
}

static bool tend_engine(struct worker *worker, struct error *error)
{
    struct channel *channel = &worker->channel;
    bool ended = process_wait(&worker->process, 0);
    count_executions(worker);
    if (!target_check(channel, error))
        return false;
    if (ended)
        return take_end(worker, error);
    enum ailment ailment =
        vitals_check(&worker->vitals, worker->account.ledger->settings, &worker->process, channel);
    if (ailment)
        return treat(worker, ailment, error);
    if (feed_is_bloated(&worker->feed))
        return worker_stop(worker, error);
    return intake_receive(worker, error);
}

bool worker_tend(struct worker *worker, struct error *error)
{
    return (worker->process.running ? tend_engine : start_engine)(worker, error) &&
           (!worker->refused || fail_unsupported(error, "%s", worker->account.ledger->refusal));
}

void worker_ask_to_stop(struct worker *worker)
{
    if (worker->stop_by > 0 || process_wait(&worker->process, 0))
        return;
    process_signal(&worker->process, SIGTERM);
    process_signal(&worker->process, SIGCONT);
    worker->stop_by = monotonic_seconds() + STOP_SECONDS;
}

bool worker_stop(struct worker *worker, struct error *error)
{
    if (!worker->channel.state)
        return true;
    worker_ask_to_stop(worker);
    process_wait(&worker->process, MAX(worker->stop_by - monotonic_seconds(), 0));
    process_stop(&worker->process, SIGKILL, 0);
    // Without a time to stop by, it had ended by itself.
    return (worker->stop_by > 0 || channel_send_death(&worker->channel, error)) &&
           clear_scratch(worker, error);
}

void worker_close(struct worker *worker)
{
    feed_end(&worker->feed);
    channel_close(&worker->channel);
    account_close(&worker->account);
    history_free(&worker->history);
    free(worker->scratch);
    free(worker->log);
    *worker = (struct worker){0};
}
