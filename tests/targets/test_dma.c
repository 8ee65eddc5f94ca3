#include "core/random.h"
#include "corpus/copy_plan.h"
#include "tests/targets/fixtures.h"

static const char *plans(void)
{
    const char *folder = scratch_path("plans");
    assert_status(QUENCH("gen", "copy-plans", "--count=30", "-o", folder), 0);
    return folder;
}

static void any_bytes_are_a_step_within_the_buffers(void **state)
{
    struct random random = {1};
    for (int turn = 0; turn < 100000; turn++) {
        uint8_t bytes[COPY_STEP_SIZE];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_next(&random);
        struct copy_step step = copy_step_decode(bytes);
        assert_int_not_equal(step.to.buffer, step.from.buffer);
        for (int side = 0; side < 2; side++) {
            struct copy_region region = side ? step.to : step.from;
            assert_true(region.buffer < COPY_BUFFERS && region.pitch >= step.width &&
                        region.slice_rows >= step.height);
            assert_true(region.offset + region.pitch * region.slice_rows * step.depth <=
                        COPY_BUFFER_SIZE);
        }
    }
}

static void the_engine_agrees_with_the_model_under_any_schedule(void **state)
{
    assert_contains(assert_status(QUENCH("replay", "dma", "--schedules=4", plans()), 0).output,
                    "Nothing found in 30 inputs");
}

static void a_campaign_finds_the_missing_wait(void **state)
{
    struct outcome outcome = QUENCH("fuzz", "dma", "--defects=dma-order", "--engine=libfuzzer",
                                    "--runs=200", "--corpus", plans(), "-o", scratch_path("night"));
    assert_contains(assert_status(outcome, 1).output, "stream-race");
}

static void the_defect_is_listed_as_a_model(void **state)
{
    const json_t *defect =
        only_item(printed_json(QUENCH("defects", "dma", "--json=-"), 0), "defects");
    assert_member(defect, "name", "dma-order");
    assert_member(defect, "basis", "modelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_are_a_step_within_the_buffers),
        cmocka_unit_test(the_engine_agrees_with_the_model_under_any_schedule),
        cmocka_unit_test(a_campaign_finds_the_missing_wait),
        cmocka_unit_test(the_defect_is_listed_as_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
