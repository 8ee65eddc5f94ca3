#include "core/random.h"
#include "kernels/runtime/scan.h"
#include "tests/support/testing.h"

static void counts_become_offsets(void **state)
{
    static uint32_t counts[20001];
    struct random random = {1};
    struct allocator allocator = {0};
    struct queue queue;
    queue_open(&queue, &allocator);
    for (uint32_t count = 0; count <= 20000; count = count * 3 + 1) {
        for (uint32_t i = 0; i < count; i++)
            counts[i] = random_below(&random, 1000);
        uint32_t *values = QUEUE_UPLOAD(&queue, uint32_t, counts, count + 1);
        queue_scan(&queue, values, count);
        const uint32_t *offsets = QUEUE_DOWNLOAD(&queue, uint32_t, values, count + 1);
        assert_true(queue_wait(&queue));
        for (uint32_t i = 0, sum = 0; i <= count; sum += counts[i++])
            assert_int_equal(offsets[i], sum);
        queue_recycle(&queue);
    }
    queue_close(&queue);
    allocator_trim(&allocator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_become_offsets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
