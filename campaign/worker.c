#include "campaign/worker.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "corpus/case.h"
#include "triage/runner.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// A log that passes this size becomes log.old.
#define LOG_LIMIT ((size_t)256 << 10)

// An engine that ends this often in a row, each time this soon and with no finding, is broken.
#define FAILURE_LIMIT 5
#define SHORT_RUN_SECONDS 60

#define STOP_SECONDS 10
#define CHANNEL_FOLDER "channel"

// A process that said nothing may have been killed from outside, so the input gets a second try.
static bool try_again(struct account *account, const struct input *input, struct error *error)
{
    struct runner runner;
    struct verdict verdict = {0};
    bool done = runner_open(&runner, account->ledger->settings->target, error) &&
                runner_run(&runner, input, &verdict, error);
    for (size_t i = 0; done && i < verdict.finding_count; i++)
        done = account_add_finding(account, &verdict.findings[i], input, error);
    if (done && !verdict_error(&verdict))
        display_line("quench: %s: a process was killed; its input does no harm when replayed",
                     path_name(account->folder));
    verdict_free(&verdict);
    runner_close(&runner);
    return done;
}

static bool take_report(void *context, const struct report *report, struct error *error)
{
    struct worker *worker = context;
    struct finding finding;
    bool explained;
    if (!report_to_finding(report, &finding, &explained, error))
        return false;
    worker->crashed |= finding.severity == SEVERITY_ERROR;
    bool done = explained ? account_add_finding(&worker->account, &finding, &report->input, error)
                          : try_again(&worker->account, &report->input, error);
    finding_free(&finding);
    return done;
}

// The cases that the engine has found since it started.
static bool list_queue(const struct worker *worker, struct path_list *found, struct error *error)
{
    const char *mark = worker->engine->copy_mark;
    struct path_list queue = {0};
    bool done = file_list_within(worker->scratch, worker->engine->queue, &queue, error);
    for (size_t i = 0; i < queue.count; i++)
        if (!mark || !strstr(path_name(queue.paths[i]), mark))
            path_list_add(found, "%s", queue.paths[i]);
    path_list_free(&queue);
    return done;
}

// An engine may die while it writes one.
static bool is_whole(const struct input *input)
{
    const struct buffer *bytes = &input->bytes;
    if (!input->is_case)
        return bytes->size > 0;
    struct fuzz_case decoded;
    struct error ignored;
    bool whole = case_decode(bytes->bytes, bytes->size, &decoded, &ignored);
    case_free(&decoded);
    return whole;
}

// Each file goes as soon as it is copied, so this needs no room on the disk to speak of.
static bool harvest_queue(struct worker *worker, struct error *error)
{
    struct path_list queue = {0};
    struct input input = {.is_case = worker->account.ledger->detectors != 0};
    bool done = list_queue(worker, &queue, error);
    for (size_t i = 0; done && i < queue.count; i++)
        done = file_read(queue.paths[i], FUZZ_INPUT_LIMIT, &input.bytes, error) &&
               (!is_whole(&input) || account_add_case(&worker->account, &input, error)) &&
               file_remove(queue.paths[i], error);
    buffer_free(&input.bytes);
    path_list_free(&queue);
    return done;
}

static void count_executions(struct worker *worker)
{
    if (!worker->channel.state)
        return;
    uint64_t inputs = worker->channel.state->inputs, launches = worker->channel.state->launches;
    worker->account.progress.executions += inputs - worker->inputs;
    worker->account.progress.kernel_launches += launches - worker->launches;
    worker->account.ledger->given_fired |= worker->channel.state->given_fired;
    worker->inputs = inputs;
    worker->launches = launches;
}

// Moves the sightings that the target only counted into their buckets.
static bool empty_tallies(struct worker *worker, struct error *error)
{
    const struct account *account = &worker->account;
    const struct ledger *ledger = account->ledger;
    bool done = true;
    for (size_t i = 0; done && worker->channel.state && i < ledger->suspect_count; i++) {
        const struct finding *finding = &ledger->suspects[i].finding;
        struct tally *tally = tally_find(worker->channel.state->tallies, finding);
        uint64_t untold = tally ? atomic_exchange(&tally->untold, 0) : 0;
        done = !untold || store_add_counts(account->folder, finding, untold, 0, account->engine,
                                           ledger_seconds(ledger), error);
    }
    return done;
}

static void ask_for_candidates(struct worker *worker)
{
    const struct ledger *ledger = worker->account.ledger;
    for (size_t i = 0; i < ledger->suspect_count; i++) {
        const struct suspect *suspect = &ledger->suspects[i];
        struct tally *tally = tally_find(worker->channel.state->tallies, &suspect->finding);
        if (tally)
            tally->wanted = suspect->is_open && !suspect->candidate;
    }
}

static bool bound_log(const struct worker *worker, struct error *error)
{
    if (file_size(worker->log) <= LOG_LIMIT)
        return true;
    char *path = text_format("%s.old", worker->log), *tail = file_read_tail(worker->log, LOG_LIMIT);
    bool done = file_write(path, tail, strlen(tail), error) &&
                (truncate(worker->log, 0) == 0 || fail_errno(error, "%s: cannot cut", worker->log));
    free(tail);
    free(path);
    return done;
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

bool worker_save(struct worker *worker, struct error *error)
{
    uint64_t edges = worker->channel.state ? worker->channel.state->edges : 0;
    if (worker->engine->count_edges)
        edges = worker->engine->count_edges(worker->log);
    worker->account.progress.edges = MAX(worker->account.progress.edges, edges);
    count_executions(worker);
    struct path_list queue = {0};
    bool done = list_queue(worker, &queue, error) &&
                account_save(&worker->account, queue.count, error) && save_history(worker, error) &&
                bound_log(worker, error) && empty_crash_folders(worker, error) &&
                empty_tallies(worker, error);
    path_list_free(&queue);
    return done;
}

// With the engine gone, moves all of value out of the scratch folder and removes it.
static bool clear_scratch(struct worker *worker, struct error *error)
{
    struct channel left = {.folder = path_join(worker->scratch, CHANNEL_FOLDER)};
    bool done = harvest_queue(worker, error) && worker_save(worker, error) &&
                channel_receive(&left, take_report, worker, error) &&
                empty_tallies(worker, error) && file_remove(worker->scratch, error);
    channel_close(&left);
    channel_close(&worker->channel);
    return done;
}

static bool gather_inputs(struct worker *worker, struct error *error)
{
    const struct pool *pool = &worker->account.ledger->pool;
    if (!pool->count)
        return fail(error, "every case of the corpus crashes the target: none is left to mutate");
    char *inputs = path_join(worker->scratch, ENGINE_INPUTS);
    bool done = file_make_folder(inputs, error);
    for (size_t i = 0; done && i < pool->count; i++) {
        char *copy = path_join(inputs, path_name(pool->cases[i].path));
        done = pool_case_link(&pool->cases[i], copy, error);
        free(copy);
    }
    free(inputs);
    return done;
}

static bool tell_signatures(struct worker *worker, struct error *error)
{
    const json_t *signatures = worker->account.ledger->signatures;
    bool done = true;
    while (done && worker->signatures_told < json_array_size(signatures))
        done = channel_add_known(
            &worker->channel,
            json_string_value(json_array_get(signatures, worker->signatures_told++)), error);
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
    worker->signatures_told = worker->inputs = worker->launches = 0;
    char *folder = path_join(worker->scratch, CHANNEL_FOLDER);
    struct engine_launch launch = {.target = worker->account.ledger->settings->target,
                                   .channel = folder,
                                   .scratch = worker->scratch,
                                   .detectors = worker->account.ledger->detectors,
                                   .seed = engine_seed(worker)};
    bool done = gather_inputs(worker, error) && channel_create(&worker->channel, folder, error) &&
                tell_signatures(worker, error) &&
                target_environment(launch.target, folder, &launch.environment, error) &&
                prepare_launch(worker->engine, &launch, error);
    if (done) {
        worker->channel.state->seed = launch.seed;
        worker->channel.state->samples = true;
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

static bool judge_end(struct worker *worker, struct error *error)
{
    if (worker->crashed || monotonic_seconds() - worker->started > SHORT_RUN_SECONDS)
        worker->failures = 0;
    if (worker->crashed)
        return true;
    if (++worker->failures == FAILURE_LIMIT)
        return fail_unsupported(error, "%s keeps ending with status %d and no finding; see %s",
                                worker->engine->name, worker->process.status, worker->log);
    display_line("quench: %s ended with status %d and no finding, and starts again; see %s",
                 worker->engine->name, worker->process.status, worker->log);
    return true;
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
    worker->scratch = path_join(folder, "scratch");
    worker->log = path_join(worker->account.folder, "log");
    free(folder);
    return !file_exists(worker->scratch) || clear_scratch(worker, error);
}

bool worker_tend(struct worker *worker, struct error *error)
{
    if (!worker->process.running)
        return start_engine(worker, error);
    struct channel *channel = &worker->channel;
    bool ended = process_wait(&worker->process, 0);
    count_executions(worker);
    if (!target_check(channel, error))
        return false;
    if (ended) {
        bool sent = channel_send_death(channel, error);
        worker->crashed |= channel->state->fired && channel->state->faulted; // with no report
        return sent && clear_scratch(worker, error) && judge_end(worker, error);
    }
    target_watch(worker->account.ledger->settings->target, channel);
    bool done =
        channel_receive(channel, take_report, worker, error) && tell_signatures(worker, error);
    ask_for_candidates(worker);
    return done;
}

bool worker_stop(struct worker *worker, struct error *error)
{
    if (!worker->channel.state)
        return true;
    // An input that is still in flight dies with the engine, through no fault of its own.
    bool ended = process_wait(&worker->process, 0);
    process_stop(&worker->process, SIGTERM, STOP_SECONDS);
    return (!ended || channel_send_death(&worker->channel, error)) && clear_scratch(worker, error);
}

void worker_close(struct worker *worker)
{
    channel_close(&worker->channel);
    account_close(&worker->account);
    history_free(&worker->history);
    free(worker->scratch);
    free(worker->log);
    *worker = (struct worker){0};
}
