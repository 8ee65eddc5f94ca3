#include "campaign/seeds.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/simulator/simulate.h"
#include "triage/inputs.h"

// Each is tried only while the corpus is empty: a fault may be on the path of every collision.
static const struct {
    const char *scenario;
    size_t count;
} simulated[] = {{"collisions", 10}, {"quiet", 4}, {"empty", 1}};

struct sowing {
    struct account account;
    struct runner *runner;
    size_t offered, kept, crashing, too_large;
};

static bool try_seed(struct sowing *sowing, const struct buffer *bytes, struct error *error)
{
    struct account *account = &sowing->account;
    struct verdict verdict;
    bool done = runner_run(sowing->runner, bytes, &verdict, error), crashes = false;
    for (size_t i = 0; done && i < verdict.finding_count; i++) {
        crashes |= verdict.findings[i].severity == SEVERITY_ERROR;
        done = account_add_finding(account, &verdict.findings[i], bytes, error);
    }
    account->progress.executions += done;
    account->progress.kernel_launches += verdict.launches;
    verdict_free(&verdict);
    if (!done)
        return false;
    bool fits = bytes->size <= FUZZ_INPUT_LIMIT;
    sowing->crashing += crashes;
    sowing->too_large += !crashes && !fits;
    sowing->kept += !crashes && fits;
    return crashes || !fits || account_add_case(account, bytes, error);
}

static bool add_seed(void *context, const char *path, struct fuzz_case *input, struct error *error)
{
    struct sowing *sowing = context;
    struct buffer bytes = {0};
    bool done = true;
    case_encode(input, &bytes);
    sowing->offered++;
    if (bytes.size > FUZZ_INPUT_LIMIT && input->event_count > 1) {
        for (size_t i = 0; done && i < input->event_count; i++)
            done = add_seed(context, path,
                            &(struct fuzz_case){&input->events[i], 1, input->environment}, error);
    } else if (!json_object_get(sowing->account.ledger->cases, store_case_name(&bytes).text)) {
        done = try_seed(sowing, &bytes, error) || fail_within(error, "%s", path);
    }
    buffer_free(&bytes);
    return done;
}

static bool add_simulated(struct sowing *sowing, const char *scenario, size_t count,
                          struct error *error)
{
    display_line("quench: simulating %zu seed%s of the scenario %s", COUNTED(count), scenario);
    bool done = true;
    for (size_t number = 1; done && number <= count; number++) {
        struct event event;
        simulate(scenario_find(scenario), NULL, sowing->account.ledger->settings->seed, number,
                 &event, NULL);
        done = add_seed(sowing, scenario, &(struct fuzz_case){.events = &event, .event_count = 1},
                        error);
        event_free(&event);
    }
    return done;
}

static bool add_given(struct sowing *sowing, const char *path, struct error *error)
{
    struct input_walk walk = {.visit = add_seed, .context = sowing};
    if (!inputs_walk(&walk, path, error))
        return false;
    if (!sowing->offered)
        return fail(error, "%s: there is no event to start from", path);
    display_line("quench: new seeds from %s: %zu kept, %zu crashing", path, sowing->kept,
                 sowing->crashing);
    if (sowing->too_large)
        display_line("quench: %zu more ran clean but will not be mutated: the limit is %zu bytes",
                     sowing->too_large, FUZZ_INPUT_LIMIT);
    return true;
}

static bool sow(struct sowing *sowing, struct error *error)
{
    const struct ledger *ledger = sowing->account.ledger;
    bool done = !ledger->settings->corpus || add_given(sowing, ledger->settings->corpus, error);
    for (size_t i = 0; done && i < COUNT_OF(simulated) && !json_object_size(ledger->cases); i++)
        done = add_simulated(sowing, simulated[i].scenario, simulated[i].count, error);
    struct error later;
    return account_save(&sowing->account, 0, done ? error : &later) && done;
}

bool seeds_add(struct ledger *ledger, struct runner *runner, struct error *error)
{
    struct sowing sowing = {.runner = runner};
    bool done =
        account_open(&sowing.account, ledger, "seeds", "replay", error) && sow(&sowing, error);
    account_close(&sowing.account);
    return done;
}
