#include "campaign/batch/sharing.h"

#include "campaign/batch/task.h"
#include "campaign/pruner.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// Of one core's time.
#define SHARE 0.25

// What a member holds for the others cannot be pruned, so it gets one part of the disk.
#define DISK_PARTS 4

// For a program, which may be slow to start, and tells nothing of its host code.
#define CASES_AT_ONCE 16

// A short run plays faster, so that news still gets round.
#define ROUND_SECONDS 30
#define LEAST_ROUNDS 20

static bool import(void *context, const struct input *input, struct error *error)
{
    return ledger_import_case(context, input, error);
}

void sharing_open(struct sharing *sharing, struct ledger *ledger, const char *build,
                  bool (*tend)(void *context, struct error *error), void *context)
{
    const struct campaign_settings *settings = ledger->settings;
    *sharing = (struct sharing){0};
    if (!settings->member)
        return;
    *sharing = (struct sharing){
        .ledger = ledger,
        .runner = {.target = settings->target,
                   .wants_features = true,
                   .tend = tend,
                   .context = context},
        .exchange = {.campaign = settings->folder,
                     .member = settings->member,
                     .build = XXH3_64bits(build, strlen(build)),
                     .of_cases = ledger->detectors,
                     .room = settings->disk_limit / DISK_PARTS,
                     .take = import,
                     .context = ledger,
                     .random = {XXH3_64bits(settings->member, strlen(settings->member)) +
                                (uint64_t)ledger_seconds(ledger)}}};
    exchange_open(&sharing->exchange);
}

void sharing_close(struct sharing *sharing)
{
    if (!sharing->ledger)
        return;
    exchange_publish(&sharing->exchange, &(struct error){0});
    exchange_close(&sharing->exchange);
    runner_close(&sharing->runner);
}

// Cases from elsewhere too: each came for a few features, and those that it has besides need no
// other case then.
static bool measure(struct sharing *sharing, struct error *error)
{
    struct input inputs[CASES_AT_ONCE] = {0};
    struct verdict verdicts[CASES_AT_ONCE] = {0};
    struct path_list paths = {0};
    size_t most = sharing->runner.target->program.count ? CASES_AT_ONCE : 1;
    for (const struct pool_case *item;
         paths.count < most && (item = pool_next(&sharing->ledger->pool, &sharing->cursor));) {
        struct input *input = &inputs[paths.count];
        input->is_case = sharing->exchange.of_cases;
        if (file_read(item->path, FUZZ_INPUT_LIMIT, &input->bytes, &(struct error){0}))
            path_list_add(&paths, "%s", item->path);
    }
    bool done =
        !paths.count || runner_run_many(&sharing->runner, inputs, paths.count, verdicts, error);
    if (done && paths.count && sharing->runner.channel.state)
        pruner_add_host_features(sharing->runner.channel.state, &verdicts[0].features);
    if (!done || ++sharing->runs % RUNS_PER_PROCESS == 0)
        runner_stop(&sharing->runner);
    for (size_t i = 0; i < most; i++) {
        if (done && i < paths.count && !verdict_error(&verdicts[i]))
            done = exchange_offer(&sharing->exchange, &inputs[i], paths.paths[i],
                                  &verdicts[i].features, error);
        verdict_free(&verdicts[i]);
        buffer_free(&inputs[i].bytes);
    }
    path_list_free(&paths);
    return done;
}

// Tasks know each other's names. Members that were started by hand have to look.
static bool name_members(const char *campaign, struct path_list *members, struct error *error)
{
    const char *text = getenv(TASKS_VARIABLE);
    uint64_t tasks;
    if (!text || !text_to_number(text, &tasks))
        return exchange_list_members(campaign, members, error);
    for (uint64_t task = 0; task < MIN(tasks, MAX_TASKS); task++)
        *APPEND(members->paths, members->count) = submission_member(&(struct submission){0}, task);
    return true;
}

static bool play(struct sharing *sharing, struct error *error)
{
    struct exchange *exchange = &sharing->exchange;
    struct path_list members = {0};
    bool done = name_members(exchange->campaign, &members, error) &&
                exchange_pull(exchange, &members, error) && exchange_publish(exchange, error);
    path_list_free(&members);
    return done;
}

bool sharing_work(struct sharing *sharing, struct error *error)
{
    if (!sharing->ledger)
        return true;
    double start = monotonic_seconds();
    if (ration_allows(&sharing->ration, SHARE)) {
        bool done = true;
        ration_begin(&sharing->ration, sharing->ledger);
        while (done && ration_has_time(&sharing->ration) &&
               pool_next(&sharing->ledger->pool, &(uint64_t){sharing->cursor}))
            done = measure(sharing, error);
        ration_end(&sharing->ration, sharing->ledger);
        if (!done)
            return false;
    }
    if (start < sharing->play_at)
        return true;
    sharing->play_at =
        start + MIN(MAX(sharing->ledger->settings->seconds / LEAST_ROUNDS, 1), ROUND_SECONDS);
    return play(sharing, error);
}
