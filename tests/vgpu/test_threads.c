#include "tests/vgpu/rig.h"

#include <string.h>

kernel sum_by_halving, exchange_apart, count_under_lock, relay, wait_then_set, hand_over,
    call_around, take_tickets;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define FOR_EACH_SCHEDULE(seed)                                                                \
    for (uint64_t seed = 0;                                                                    \
         seed < 6 && (rig_begin((struct environment){seed, .fill = seed % FILL_COUNT}), true); \
         seed++)
// NOLINTEND(bugprone-macro-parentheses)

static void ended_threads_hold_up_no_barrier(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *sums = rig_managed(40 * sizeof *sums), count = 150;
        LAUNCH_ON(NULL, sum_by_halving, 40, 250, count * sizeof(int), &sums, &count);
        assert_clean();
        for (int block = 0; block < 40; block++)
            assert_int_equal(sums[block], (149 * 75 + 150 * block) * 1000 + 75);
    }
}

static void lanes_meet_by_mask(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *out = rig_managed(64 * sizeof *out);
        LAUNCH(exchange_apart, 1, 64, &out);
        assert_clean();
        for (int i = 0, lane = 0; i < 64; lane = ++i % 32)
            assert_int_equal(out[i], (lane % 2 ? 1001 - lane : 3 * (lane + 1)) +
                                         (lane < 8 ? 20000 : 60000));
    }
}

static void spin_locks_are_won(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *lock = rig_managed(sizeof *lock), *count = rig_managed(sizeof *count);
        LAUNCH(count_under_lock, 3, 70, &lock, &count);
        assert_clean();
        assert_int_equal(*count, 210);
    }
}

static void blocks_and_streams_can_wait_for_each_other(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *flags = rig_managed(6 * sizeof *flags), *first = flags + 4, *second = flags + 5,
            *none = NULL;
        cudaStream_t streams[2];
        LAUNCH(relay, 3, 1, &flags);
        assert_int_equal(cudaStreamCreate(&streams[0]) | cudaStreamCreate(&streams[1]),
                         cudaSuccess);
        LAUNCH_ON(streams[0], wait_then_set, 1, 1, 0, &second, &first);
        LAUNCH_ON(streams[1], wait_then_set, 1, 1, 0, &none, &second);
        assert_int_equal(cudaStreamSynchronize(streams[0]), cudaSuccess);
        assert_int_equal(flags[0] + *first, 2);
        assert_int_equal(cudaStreamDestroy(streams[0]) | cudaStreamDestroy(streams[1]),
                         cudaSuccess);
        assert_clean();
    }
}

static void named_barriers_count_their_own(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *total = rig_managed(sizeof *total);
        LAUNCH(hand_over, 1, 128, &total);
        assert_clean();
        assert_int_equal(*total, 36 * 32);
    }
}

static void calls_survive_a_stop(void **state)
{
    FOR_EACH_SCHEDULE (seed) {
        int *out = rig_managed(40 * sizeof *out), depth = 5;
        LAUNCH(call_around, 1, 40, &out, &depth);
        assert_clean();
        for (int i = 0; i < 40; i++)
            assert_int_equal(out[i], i % 2 ? 200 - (i + 45) : 100 + 2 * (i + 45));
    }
}

static void draw_tickets(uint64_t seed, int order[384])
{
    rig_begin((struct environment){seed});
    int *next = rig_managed(sizeof *next), *drawn = rig_managed(384 * sizeof *drawn);
    cudaLaunchKernel((const void *)take_tickets, (dim3){3, 2, 1}, (dim3){8, 2, 4},
                     (void *[]){&next, &drawn}, 0, NULL);
    assert_clean();
    assert_int_equal(*next, 384);
    memcpy(order, drawn, 384 * sizeof *drawn);
}

static void a_seed_fixes_the_order(void **state)
{
    int first[384], again[384], other[384];
    draw_tickets(7, first);
    draw_tickets(8, other);
    draw_tickets(7, again);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ended_threads_hold_up_no_barrier),
        cmocka_unit_test(lanes_meet_by_mask),
        cmocka_unit_test(spin_locks_are_won),
        cmocka_unit_test(blocks_and_streams_can_wait_for_each_other),
        cmocka_unit_test(named_barriers_count_their_own),
        cmocka_unit_test(calls_survive_a_stop),
        cmocka_unit_test(a_seed_fixes_the_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
