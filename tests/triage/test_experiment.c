// The rule of cause, on subjects that are only a few lines of script.
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "tests/targets/fixtures.h"
#include "triage/experiment.h"

#include <string.h>

typedef void script(const struct environment *environment, struct verdict *verdict);

static void add(struct verdict *verdict, enum finding_kind kind, const char *kernel,
                const char *statement)
{
    struct finding finding = {.kind = kind,
                              .severity = kind == KIND_ASSERT ? SEVERITY_ERROR : SEVERITY_WARNING,
                              .kernel = (char *)kernel,
                              .entry = (char *)kernel,
                              .statement = (char *)statement};
    struct finding *added = APPEND(verdict->findings, verdict->finding_count);
    *added = finding_copy(&finding);
    signature_assign(added);
}

// As a real race does: among shuffled threads, or when it is held.
static bool bites(const struct environment *environment, const char *kernel, const char *statement)
{
    return schedule_shuffles(environment->schedule_seed) ||
           schedule_held_place(environment->schedule_seed) == signature_place(kernel, statement, 0);
}

static bool play(void *context, const struct environment *environment, struct verdict *verdict,
                 struct error *error)
{
    *verdict = (struct verdict){0};
    (*(script **)context)(environment, verdict);
    return true;
}

// Each signature that ends as an error, with the failure that proves it.
static const char *errors_of(script *subject)
{
    struct experiment experiment = {{play, &subject}, &(struct policy){0}, .schedules = 9};
    struct environment own = {0};
    struct verdict first;
    struct error error;
    play(&subject, &own, &first, &error);
    experiment_observe(&experiment, &own, &first);
    assert_done(experiment_run(&experiment, &own, &first, &error), &error);
    const char *text = experiment.erratic ? "erratic;" : "";
    for (size_t i = 0; i < experiment.observation_count; i++) {
        const struct observation *observation = &experiment.observations[i];
        const char *failure = observation->proof.failure.signature;
        if (observation->finding.severity == SEVERITY_ERROR)
            text = kept_format("%s%s%s%s;", text, observation->finding.signature,
                               failure ? " by " : "", failure ? failure : "");
    }
    experiment_clear(&experiment);
    verdict_free(&first);
    return text;
}

static void fails_anyhow(const struct environment *environment, struct verdict *verdict)
{
    add(verdict, KIND_RACE, "f", "x");
    add(verdict, KIND_UNINITIALIZED, "f", "u");
    add(verdict, KIND_ASSERT, "f", environment->schedule_seed ? "one" : "two");
}

static void a_failure_in_every_environment_proves_nothing(void **state)
{
    assert_string_equal(errors_of(fails_anyhow), "assert:f:two;assert:f:one;");
}

static void one_of_three_bites(const struct environment *environment, struct verdict *verdict)
{
    add(verdict, KIND_RACE, "f", "before");
    add(verdict, KIND_RACE, "f", "x");
    add(verdict, KIND_RACE, "g", "beside");
    if (bites(environment, "f", "x"))
        add(verdict, KIND_ASSERT, "g", "ok");
}

static void the_race_that_bites_when_held_is_blamed(void **state)
{
    assert_string_equal(errors_of(one_of_three_bites), "race:f:x by assert:g:ok;assert:g:ok;");
}

static void race_beside_streams(const struct environment *environment, struct verdict *verdict)
{
    add(verdict, KIND_STREAM_RACE, "early", "s");
    verdict->findings[0].other_kernel = text_copy("copy");
    add(verdict, KIND_RACE, "f", "x");
    if (schedule_shuffles(environment->schedule_seed))
        add(verdict, KIND_ASSERT, "g", "ok");
}

static void harmful_beside_streams(const struct environment *environment, struct verdict *verdict)
{
    race_beside_streams(environment, verdict);
    verdict->status = bites(environment, "f", "x");
}

static void a_stream_race_is_blamed_only_if_the_races_are_cleared(void **state)
{
    assert_string_equal(errors_of(race_beside_streams),
                        "stream-race:early:s by assert:g:ok;assert:g:ok;");
    assert_string_equal(errors_of(harmful_beside_streams),
                        "race:f:x by mismatch::the exit status changes with the schedule;"
                        "assert:g:ok;");
}

static void needs_junk(const struct environment *environment, struct verdict *verdict)
{
    add(verdict, KIND_RACE, "g", "x");
    add(verdict, KIND_UNINITIALIZED, "f", "idle");
    add(verdict, KIND_UNINITIALIZED, "g", "u");
    if (environment->fill == FILL_NAN)
        add(verdict, KIND_ASSERT, "g", "ok");
}

static void a_fill_blames_the_read_in_the_failing_kernel(void **state)
{
    assert_string_equal(errors_of(needs_junk), "uninitialized:g:u by assert:g:ok;assert:g:ok;");
}

static void fails_first(const struct environment *environment, struct verdict *verdict)
{
    if (environment->schedule_seed)
        add(verdict, KIND_ASSERT, "f", "ok");
    else
        add(verdict, KIND_RACE, "later", "x");
}

static void a_warning_after_the_failure_is_not_its_cause(void **state)
{
    assert_string_equal(errors_of(fails_first), "assert:f:ok;");
}

static void fails_in_order(const struct environment *environment, struct verdict *verdict)
{
    if (environment->schedule_seed)
        add(verdict, KIND_RACE, "f", "x");
    else
        add(verdict, KIND_ASSERT, "f", "ok");
}

static void the_plain_schedule_may_be_the_one_that_fails(void **state)
{
    assert_string_equal(errors_of(fails_in_order), "assert:f:ok;race:f:x by assert:f:ok;");
}

static void either_may_do_it(const struct environment *environment, struct verdict *verdict)
{
    add(verdict, KIND_UNINITIALIZED, "f", "u");
    add(verdict, KIND_UNINITIALIZED, "g", "v");
    verdict->status = environment->fill != FILL_ZERO;
}

static void a_failure_with_equal_suspects_stands_alone(void **state)
{
    assert_string_equal(errors_of(either_may_do_it),
                        "mismatch::the exit status changes with the fill;");
}

static void has_a_will_of_its_own(const struct environment *environment, struct verdict *verdict)
{
    static int runs;
    add(verdict, KIND_RACE, "f", "x");
    verdict->status = ++runs % 3 == 0;
}

static void what_does_not_repeat_proves_nothing(void **state)
{
    assert_string_equal(errors_of(has_a_will_of_its_own), "erratic;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_in_every_environment_proves_nothing),
        cmocka_unit_test(the_race_that_bites_when_held_is_blamed),
        cmocka_unit_test(a_stream_race_is_blamed_only_if_the_races_are_cleared),
        cmocka_unit_test(a_fill_blames_the_read_in_the_failing_kernel),
        cmocka_unit_test(a_warning_after_the_failure_is_not_its_cause),
        cmocka_unit_test(the_plain_schedule_may_be_the_one_that_fails),
        cmocka_unit_test(a_failure_with_equal_suspects_stands_alone),
        cmocka_unit_test(what_does_not_repeat_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
