#include "core/json.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/simulator/simulate.h"
#include "tests/hardware/parts.h"
#include "tests/targets/triggers.h"
#include "triage/gpu/confirm.h"
#include "triage/runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// One target on both devices. `chip` owns nothing.
struct pair {
    struct target virtual, chip;
    struct runner on_virtual, on_chip;
};

// Close the pair whatever the result.
static bool pair_open(struct pair *pair, const struct placement *chip, const char *name,
                      const char *defects, struct error *error)
{
    *pair = (struct pair){.on_virtual = {.target = &pair->virtual, .tend = runner_tend_nothing},
                          .on_chip = {.target = &pair->chip, .tend = runner_tend_nothing}};
    bool done = target_choose(&pair->virtual, name, defects, NULL, error);
    pair->chip = pair->virtual;
    pair->chip.placement = *chip;
    pair->chip.checks = 0;
    return done;
}

static void pair_close(struct pair *pair)
{
    runner_close(&pair->on_virtual);
    runner_close(&pair->on_chip);
    target_free(&pair->virtual);
}

// A chip fuses and approximates in its own way, so the tolerances are those between builds.
static void compare_results(const char *subject, const struct verdict *chip,
                            const struct verdict *virtual, json_t *items)
{
    struct buffer how = {0};
    json_t *stages = json_object();
    const struct finding *failure = verdict_error(chip) ?: verdict_error(virtual);
    const struct result_stage *stage =
        failure ? NULL : result_compare_loosely(&chip->result, &virtual->result, &how);
    char *detail = failure ? text_format("%s gives %s", failure->device, failure->signature)
                   : stage ? text_format("stage %s: %s", stage->name, buffer_text(&how))
                           : NULL;
    if (!detail)
        result_tally(&chip->result, &virtual->result, stages);
    json_object_update_new(
        item_add(items, subject, detail ? DIFFERS : AGREES, detail),
        json_pack("{sI so}", "launches", (json_int_t)chip->launches, "stages", stages));
    buffer_free(&how);
    free(detail);
}

static bool check_event(struct pair *pair, const struct scenario *scenario, uint64_t number,
                        json_t *items, struct error *error)
{
    struct event event;
    struct input input = {.is_case = true};
    struct verdict virtual = {0}, chip = {0};
    struct environment plain = {0};
    simulate(scenario, NULL, 1, number, &event, NULL);
    case_encode(&(struct fuzz_case){.events = &event, .event_count = 1}, &input.bytes);
    bool done = runner_run_under(&pair->on_virtual, &input, &plain, &virtual, error) &&
                runner_run_under(&pair->on_chip, &input, &plain, &chip, error);
    char *subject = text_format("%s, %s %" PRIu64, pair->virtual.name, scenario->name, number);
    if (done)
        compare_results(subject, &chip, &virtual, items);
    free(subject);
    verdict_free(&chip);
    verdict_free(&virtual);
    buffer_free(&input.bytes);
    event_free(&event);
    return done;
}

bool check_results(const struct placement *chip, const char *name, uint64_t events, json_t *items,
                   struct error *error)
{
    struct pair pair;
    bool done = pair_open(&pair, chip, name, NULL, error) && runner_start(&pair.on_virtual, error);
    for (const struct scenario *scenario = scenarios; pair.on_virtual.detectors && scenario->name;
         scenario++)
        for (uint64_t number = 1; done && number <= events; number++)
            done = check_event(&pair, scenario, number, items, error);
    pair_close(&pair);
    return done;
}

// Leaves the input on which the virtual GPU shows it, and a copy of the finding; else no signature.
static bool provoke(const struct trigger *trigger, struct runner *runner, struct input *input,
                    struct finding *finding, struct error *error)
{
    struct environment environment = trigger_environment(trigger);
    bool done;
    do {
        struct verdict verdict;
        environment.schedule_seed += trigger->other_schedule;
        buffer_free(&input->bytes);
        *input = trigger_input(trigger, environment);
        done = runner_run(runner, input, &verdict, error);
        for (size_t i = 0; !finding->signature && i < verdict.finding_count; i++)
            if (text_starts_with(verdict.findings[i].signature, trigger->signature))
                *finding = finding_copy(&verdict.findings[i]);
        verdict_free(&verdict);
    } while (done && !finding->signature && trigger->other_schedule &&
             environment.schedule_seed < TRIGGER_SCHEDULES);
    return done;
}

// A small overrun hits a neighbour, and a chip has its own schedule and fresh memory.
static bool must_show(const struct trigger *trigger, const struct finding *finding)
{
    return !trigger->other_schedule && trigger->fill == FILL_ZERO &&
           (finding->kind == KIND_ASSERT || finding->kind == KIND_HANG ||
            finding->kind == KIND_LAUNCH_FAILURE);
}

static void judge_defect(const struct trigger *trigger, const struct target *faulty,
                         const struct input *input, const struct finding *finding, json_t *items)
{
    struct target sound = *faulty;
    sound.defects = NULL;
    struct runner runner = {.target = &sound, .tend = runner_tend_nothing};
    struct verdict without;
    struct error error;
    bool ran = runner_run(&runner, input, &without, &error);
    runner_close(&runner);
    struct confirmation trial =
        ran ? confirm_finding(faulty, input, finding, NULL)
            : (struct confirmation){MARK_NOT_TRIED, text_copy(error.message)};
    enum outcome outcome = trial.mark == MARK_CONFIRMED  ? AGREES
                           : must_show(trigger, finding) ? DIFFERS
                                                         : OPEN;
    const struct finding *failure = verdict_error(&without);
    char *detail = failure ? text_format("with the defect off it gives %s", failure->signature)
                           : text_copy(trial.detail);
    json_object_update_new(item_add(items, trigger->defect, failure ? DIFFERS : outcome, detail),
                           json_pack("{so ss}", "virtual", json_text(finding->signature), "mark",
                                     mark_names[trial.mark]));
    free(detail);
    free(trial.detail);
    verdict_free(&without);
}

static bool check_defect(const struct placement *chip, const struct trigger *trigger, json_t *items,
                         struct error *error)
{
    struct pair pair;
    struct input input = {0};
    struct finding finding = {0};
    bool done = pair_open(&pair, chip, trigger->target, trigger->defect, error) &&
                provoke(trigger, &pair.on_virtual, &input, &finding, error);
    if (done && finding.signature)
        judge_defect(trigger, &pair.chip, &input, &finding, items);
    else if (done)
        item_add(items, trigger->defect, DIFFERS, "the virtual GPU itself does not show it");
    finding_free(&finding);
    buffer_free(&input.bytes);
    pair_close(&pair);
    return done;
}

bool check_defects(const struct placement *chip, const char *name, json_t *items,
                   struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < trigger_count; i++)
        done =
            strcmp(triggers[i].target, name) != 0 || check_defect(chip, &triggers[i], items, error);
    return done;
}
