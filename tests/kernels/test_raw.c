#include "kernels/runtime/raw.h"
#include "tests/support/testing.h"

static void a_range_of_feds_reaches_the_device(void **state)
{
    static const uint8_t text[] = "sixteen bytes...", huge[8 * RAW_MOST_WORDS];
    const struct quench_fed feds[] = {{9, 8, text},  {12, 11, text},          {10, 0, NULL},
                                      {13, 8, text}, {11, sizeof huge, huge}, {10, 16, text}};
    struct allocator allocator = {0};
    struct queue queue;
    queue_open(&queue, &allocator);
    struct raw_data raw =
        raw_upload(&queue, &(struct quench_event){.feds = feds, .fed_count = 6}, 10, 12, 0);
    assert_int_equal(raw.fed_count, 2);
    assert_int_equal(raw.word_count, 4);
    assert_int_equal(raw.dropped_feds, 1);

    const struct raw_fed *table = QUEUE_DOWNLOAD(&queue, struct raw_fed, raw.feds, 2);
    const uint64_t *words = QUEUE_DOWNLOAD(&queue, uint64_t, raw.words, 4);
    assert_true(queue_wait(&queue));
    const struct raw_fed expected[] = {{12, 0, 1, 11}, {10, 2, 2, 16}};
    assert_memory_equal(table, expected, sizeof expected);
    assert_memory_equal(words, "sixteen byt\0\0\0\0\0sixteen bytes...", 32);
    queue_close(&queue);
    allocator_trim(&allocator);
}

static void the_limits_shrink_to_their_floors(void **state)
{
    static const uint8_t bytes[8 * RAW_LEAST_WORDS];
    struct quench_fed feds[RAW_MOST_FEDS];
    for (size_t i = 0; i < RAW_MOST_FEDS; i++)
        feds[i] = (struct quench_fed){10, 8, bytes};
    struct quench_event event = {.feds = feds, .fed_count = RAW_MOST_FEDS};
    struct allocator allocator = {0};
    struct queue queue;
    queue_open(&queue, &allocator);
    assert_int_equal(raw_upload(&queue, &event, 10, 10, 1).fed_count, RAW_MOST_FEDS / 2);
    assert_int_equal(raw_upload(&queue, &event, 10, 10, 64).fed_count, RAW_LEAST_FEDS);
    feds[0].size = sizeof bytes;
    assert_int_equal(raw_upload(&queue, &event, 10, 10, 20).dropped_feds, RAW_MOST_FEDS - 1);
    queue_close(&queue);
    allocator_trim(&allocator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_of_feds_reaches_the_device),
        cmocka_unit_test(the_limits_shrink_to_their_floors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
