// Each defect has a small case that triggers it, and that passes with it off.
#include "core/memory.h"
#include "core/text.h"
#include "kernels/pipeline.h"
#include "tests/targets/fixtures.h"
#include "tests/targets/triggers.h"

#include <string.h>

static void write_case(const char *path, const struct trigger *trigger,
                       struct environment environment)
{
    struct input input = trigger_input(trigger, environment);
    struct error error;
    assert_done(input_write(path, &input, &error), &error);
    buffer_free(&input.bytes);
}

static bool finds(const struct trigger *trigger, const char *path)
{
    struct outcome outcome =
        QUENCH("replay", trigger->target, "--defects", trigger->defect, path, "--json", "-");
    const json_t *findings = json_object_get(printed_json(outcome, !!outcome.status), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *signature = json_get_text(json_array_get(findings, i), "signature");
        if (text_starts_with(signature, trigger->signature))
            return true;
        print_message("%s also gives %s\n", trigger->defect, signature);
    }
    return false;
}

static void the_case_fails_only_with_its_defect(void **state)
{
    const struct trigger *trigger = *state;
    const char *path = scratch_path("trigger.case");
    struct environment environment = trigger_environment(trigger);
    if (!environment_is_default(&environment) || trigger->other_schedule) {
        write_case(path, trigger, (struct environment){0});
        assert_false(finds(trigger, path));
    }
    bool found;
    do {
        environment.schedule_seed += trigger->other_schedule;
        write_case(path, trigger, environment);
        found = finds(trigger, path);
    } while (!found && trigger->other_schedule && environment.schedule_seed < TRIGGER_SCHEDULES);
    assert_true(found);
    assert_status(QUENCH("replay", trigger->target, path), 0);
}

static void every_defect_has_a_case_and_a_signature_of_its_own(void **state)
{
#define X(symbol, name, ...) name,
    static const char *const names[] = {DEFECTS(X)};
#undef X
    const struct trigger *end = triggers + trigger_count;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct trigger *own = triggers;
        while (own < end && strcmp(own->defect, names[i]) != 0)
            own++;
        assert_true(own < end);
        for (const struct trigger *other = triggers; other < end; other++)
            if (strcmp(other->defect, own->defect) != 0)
                assert_string_not_equal(other->signature, own->signature);
    }
}

static void each_target_lists_its_own(void **state)
{
    const json_t *all = printed_json(QUENCH("defects", "--json", "-"), 0);
#define X(symbol, name, ...) assert_non_null(find_item(all, "defects", "name", name));
    DEFECTS(X)
#undef X
    assert_int_equal(json_array_size(json_object_get(all, "defects")), DEFECT_COUNT);
    const json_t *defect = find_item(all, "defects", "name", "fit-nan");
    assert_member(defect, "basis", "modelled");
    assert_member(defect, "thread", "https://github.com/cms-sw/cmssw/issues/44786");
    assert_contains(assert_status(QUENCH("defects"), 0).output,
                    "fit-nan (modelled) in pipeline, pixel\n");

    const json_t *hcal = printed_json(QUENCH("defects", "hcal", "--json", "-"), 0);
    assert_member(find_item(hcal, "defects", "name", "zero-blocks"), "basis", "established");
    assert_null(find_item(hcal, "defects", "name", "fit-nan"));
}

static void other_targets_may_have_none(void **state)
{
    assert_contains(assert_status(QUENCH("defects", FAULTY), 0).output, "lists no defects");
    assert_contains(assert_status(QUENCH("defects", "muon"), 2).errors, "unknown target");
    assert_contains(assert_status(QUENCH("defects", text_file("notes", "text")), 3).errors,
                    "A target is a shared library");
}

int main(void)
{
    struct CMUnitTest cases[trigger_count];
    for (size_t i = 0; i < trigger_count; i++)
        cases[i] = (struct CMUnitTest){triggers[i].defect, the_case_fails_only_with_its_defect,
                                       .initial_state = (void *)&triggers[i]};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_defect_has_a_case_and_a_signature_of_its_own),
        cmocka_unit_test(each_target_lists_its_own),
        cmocka_unit_test(other_targets_may_have_none),
    };
    return cmocka_run_group_tests(cases, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
