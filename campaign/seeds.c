#include "campaign/seeds.h"

#include "campaign/display.h"
#include "campaign/rescue.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/simulator/simulate.h"
#include "triage/inputs.h"
#include "triage/jobs/file.h"
#include "triage/jobs/foresight.h"

#include <stdlib.h>
#include <string.h>

// Each is tried only while the corpus is empty: a fault may be on the path of every collision.
static const struct {
    const char *scenario;
    size_t count;
} simulated[] = {{"collisions", 10}, {"quiet", 4}, {"empty", 1}};

// The same for a target that takes bytes: runs of one value.
static const struct {
    uint8_t value;
    size_t count;
} made_up[] = {{0, 64}, {1, 64}, {'\n', 1}};

struct sowing {
    struct account account;
    struct runner *runner;
    size_t offered, kept, crashing, too_large;
    struct rescue rescue;

    struct input *waiting; // for a framework job, which gets them in one start
    size_t waiting_count, waiting_size;
};

static bool try_seed(struct sowing *sowing, const struct input *input, struct error *error)
{
    struct account *account = &sowing->account;
    struct verdict verdict;
    bool done = runner_run(sowing->runner, input, &verdict, error), crashes = false;
    for (size_t i = 0; done && i < verdict.finding_count; i++) {
        crashes |= verdict.findings[i].severity == SEVERITY_ERROR;
        done = account_add_finding(account, &verdict.findings[i], input, error);
    }
    account->progress.executions += done;
    account->progress.kernel_launches += verdict.launches;
    verdict_free(&verdict);
    if (!done)
        return false;
    const struct channel_state *state = sowing->runner->channel.state;
    account->ledger->given_fired |= state->given_fired;
    crashes |= environment_is_damaged(&state->environment, state->fired); // It ends the process.
    bool fits = input->bytes.size <= FUZZ_INPUT_LIMIT;
    sowing->crashing += crashes;
    if (crashes)
        rescue_add(&sowing->rescue, input);
    sowing->too_large += !crashes && !fits;
    // AFL++ takes no empty file.
    bool kept = !crashes && fits && input->bytes.size;
    sowing->kept += kept;
    return !kept || account_add_case(account, input, error);
}

static bool try_waiting(struct sowing *sowing, struct error *error)
{
    bool done = foresee(sowing->runner, sowing->waiting, sowing->waiting_count, error);
    for (size_t i = 0; i < sowing->waiting_count; i++) {
        done = done && try_seed(sowing, &sowing->waiting[i], error);
        buffer_free(&sowing->waiting[i].bytes);
    }
    free(sowing->waiting);
    sowing->waiting = NULL;
    sowing->waiting_count = sowing->waiting_size = 0;
    return done;
}

static bool offer_seed(struct sowing *sowing, const struct input *input, struct error *error)
{
    if (!target_is_job(sowing->runner->target))
        return try_seed(sowing, input, error);
    *APPEND(sowing->waiting, sowing->waiting_count) = input_copy(input);
    sowing->waiting_size += input->bytes.size;
    return (sowing->waiting_count < FORESIGHT_INPUTS && sowing->waiting_size < FORESIGHT_BYTES) ||
           try_waiting(sowing, error);
}

static bool try_part(void *context, const struct input *input, bool *kept, struct error *error)
{
    struct sowing *sowing = context;
    size_t before = sowing->kept;
    bool done = try_seed(sowing, input, error);
    *kept = sowing->kept > before;
    return done;
}

static bool add_parts_if_all_crash(struct sowing *sowing, struct error *error)
{
    const json_t *cases = sowing->account.ledger->pool.paths;
    if (json_object_size(cases) || !sowing->rescue.count)
        return true;
    if (!rescue_run(&sowing->rescue, try_part, sowing, error))
        return false;
    display_line("quench: every seed crashes; cut-down copies that do not: %zu",
                 json_object_size(cases));
    return true;
}

static bool add_input(void *context, const char *path, const struct input *input,
                      struct error *error)
{
    struct sowing *sowing = context;
    sowing->offered++;
    return json_object_get(sowing->account.ledger->pool.paths, store_case_name(input).text) ||
           offer_seed(sowing, input, error) || fail_within(error, "%s", path);
}

static bool add_seed(void *context, const char *path, struct fuzz_case *input, struct error *error)
{
    struct input encoded = {.is_case = true};
    bool done = true;
    case_encode(input, &encoded.bytes);
    if (encoded.bytes.size > FUZZ_INPUT_LIMIT && input->event_count > 1) {
        for (size_t i = 0; done && i < input->event_count; i++)
            done = add_seed(context, path,
                            &(struct fuzz_case){&input->events[i], 1, input->environment}, error);
    } else {
        done = add_input(context, path, &encoded, error);
    }
    buffer_free(&encoded.bytes);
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
    return done && try_waiting(sowing, error) && add_parts_if_all_crash(sowing, error);
}

static bool add_given(struct sowing *sowing, const char *path, struct error *error)
{
    bool cases = sowing->runner->detectors;
    struct input_walk walk = {
        .visit = add_seed, .visit_bytes = cases ? NULL : add_input, .context = sowing};
    walk.admits = target_is_job(sowing->runner->target) ? job_can_carry_case : NULL;
    if (!inputs_walk(&walk, path, error) || !try_waiting(sowing, error))
        return false;
    if (!sowing->offered)
        return fail(error, "%s: there is no %s to start from", path, cases ? "event" : "file");
    display_line("quench: new seeds from %s: %zu kept, %zu crashing", path, sowing->kept,
                 sowing->crashing);
    if (sowing->too_large)
        display_line("quench: %zu more ran clean but will not be mutated: the limit is %zu bytes",
                     sowing->too_large, FUZZ_INPUT_LIMIT);
    return add_parts_if_all_crash(sowing, error);
}

static bool add_run(struct sowing *sowing, uint8_t value, size_t count, struct error *error)
{
    struct input input = {0};
    if (count)
        memset(buffer_extend(&input.bytes, count), value, count);
    bool done = try_seed(sowing, &input, error);
    buffer_free(&input.bytes);
    return done;
}

static bool add_own_cases(struct sowing *sowing, struct error *error)
{
    const json_t *cases = sowing->account.ledger->pool.paths;
    bool done = true;
    for (size_t i = 0; done && i < COUNT_OF(simulated) && !json_object_size(cases); i++)
        done = add_simulated(sowing, simulated[i].scenario, simulated[i].count, error);
    return done;
}

// The engines leave the empty input to us.
static bool add_own_bytes(struct sowing *sowing, struct error *error)
{
    const json_t *cases = sowing->account.ledger->pool.paths;
    bool done = add_run(sowing, 0, 0, error);
    for (size_t i = 0; done && i < COUNT_OF(made_up) && !json_object_size(cases); i++)
        done = add_run(sowing, made_up[i].value, made_up[i].count, error);
    if (done && sowing->kept && !sowing->account.progress.kernel_launches)
        display_line(
            "quench: warning: no seed launches a kernel; give one that does with --corpus");
    return done;
}

static bool sow(struct sowing *sowing, struct error *error)
{
    const struct ledger *ledger = sowing->account.ledger;
    bool done = (!ledger->settings->corpus || add_given(sowing, ledger->settings->corpus, error)) &&
                (ledger->detectors ? add_own_cases : add_own_bytes)(sowing, error);
    struct error later;
    return account_save(&sowing->account, done ? error : &later) && done;
}

bool seeds_add(struct ledger *ledger, struct runner *runner, struct error *error)
{
    struct sowing sowing = {.runner = runner};
    bool done =
        account_open(&sowing.account, ledger, SEEDS_WORKER, "replay", error) && sow(&sowing, error);
    rescue_clear(&sowing.rescue);
    account_close(&sowing.account);
    return done;
}
