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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_range_of_feds_reaches_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
