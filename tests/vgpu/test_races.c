#include "tests/vgpu/rig.h"

#include "core/signature.h"

#include <string.h>

#define WORDS 4096

kernel block_barrier, barrier_after_loop, warp_barrier, half_warp, relayed, shuffle_orders_nothing,
    named_barrier, barrier_object, two_blocks, neighbouring_bytes, vector_and_part,
    one_of_many_readers, reset_before_atomics, unset_zero, unset_global_zero, atomic_scope,
    fence_scope, fence_of_reader, release_and_acquire, passed_on, last_block, lock_release,
    lock_acquire, claimed_slot, lost_update, heap_reused, same_value, count_up;

static const struct pair {
    kernel *function;
    unsigned blocks, threads;
    const char *statement, *message; // parts of the signature and the message
} pairs[] = {
    {block_barrier, 1, 64, "=tile[threadIdx.x^32]; | block_barrier:tile[", "variable tile"},
    {barrier_after_loop, 1, 64, "+=turn; | barrier_after_loop:turn=i;", "no barrier orders"},
    {warp_barrier, 1, 32, "tile[threadIdx.x^1]", "need not run in step"},
    {half_warp, 1, 32, "mended?8:16", "two lanes"},
    {relayed, 1, 3, "data[0]=1; | relayed:data[1]=data[0];", "byte 0 of allocation 1"},
    {shuffle_orders_nothing, 1, 32, "data[other]", "two lanes"},
    {named_barrier, 1, 96, "mended?-32:32", "two warps"},
    {barrier_object, 1, 64, "data[threadIdx.x]=2;", "two warps"},
    {two_blocks, 2, 1, "1+blockIdx.x; | two_blocks:", "two blocks"},
    {neighbouring_bytes, 1, 5, "(short*)", "byte 2 of"},
    {vector_and_part, 1, 2, "make_int4", "byte 12 of"},
    {one_of_many_readers, 1, 64, "data[0]=1;", "two warps"},
    {reset_before_atomics, 1, 64, "count=0;", "shared variable count"},
    {unset_zero, 1, 64, "zero=data[64];", "shared variable zero"},
    {unset_global_zero, 1, 64, "*fresh=0;", "byte 0 of"},
    {atomic_scope, 2, 2, "atomicAdd_block", "not atomic to another block"},
    {fence_scope, 2, 1, "data[1]=7; | fence_scope:data[2]=data[1];", "no flag or lock"},
    {fence_of_reader, 2, 1, "data[2]=data[1];", "has seen the other's flag"},
    {release_and_acquire, 2, 1, "data[2]=data[1];", "no flag or lock"},
    {passed_on, 2, 32, "data[1]=7;", "two blocks"},
    {last_block, 40, 33, "+=parts[", "volatile read"},
    {lock_release, 3, 33, "data[1]++;", "byte 4 of"},
    {lock_acquire, 2, 1, "data[1]=1+blockIdx.x;", "byte 4 of"},
    {claimed_slot, 3, 1, "data[1]=7;", "byte 4 of"},
    {lost_update, 2, 33, "data[0]=seen*3+1;", "byte 0 of"},
    {heap_reused, 2, 2, "*used=", "byte 0 of"},
    {same_value, 1, 64, "common=7+", "shared variable common"},
};

static int *launch(kernel *function, unsigned blocks, unsigned threads, int mended, uint64_t seed)
{
    rig_begin((struct environment){.schedule_seed = seed});
    int *data = rig_managed(WORDS * sizeof *data);
    LAUNCH(function, blocks, threads, &data, &mended);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    return data;
}

static void each_race_is_a_warning_under_every_schedule(void **state)
{
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        for (uint64_t seed = 0; seed < 4; seed++) {
            launch(pair->function, pair->blocks, pair->threads, false, seed);
            if (!heard.findings)
                fail_msg("no race at %s under the seed %d", pair->statement, (int)seed);
            assert_int_equal(heard.finding.kind, KIND_RACE);
            assert_int_equal(heard.finding.severity, SEVERITY_WARNING);
            if (!seed && !(strstr(heard.finding.signature, pair->statement) &&
                           strstr(heard.finding.message, pair->message)))
                fail_msg("%s: %s", heard.finding.signature, heard.finding.message);
        }
}

static void each_mended_kernel_is_silent(void **state)
{
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        for (uint64_t seed = 0; seed < 4; seed++) {
            launch(pair->function, pair->blocks, pair->threads, true, seed);
            if (heard.findings)
                fail_msg("%s: %s", heard.finding.signature, heard.finding.message);
            assert_int_equal(heard.notes > 0, pair->function == same_value);
        }
}

static void both_threads_and_lines_are_given(void **state)
{
    launch(fence_scope, 2, 1, false, 0);
    assert_int_equal(heard.findings, 1);
    assert_string_equal(heard.finding.statement, "data[2] = data[1];");
    assert_string_equal(heard.finding.other_statement, "data[1] = 7;");
    assert_int_equal(heard.finding.line - heard.finding.other_line, 6);
    assert_int_equal(heard.finding.block[0], 0);
    assert_int_equal(heard.finding.other_block[0], 1);
    launch(relayed, 1, 3, false, 0);
    assert_int_equal(heard.finding.thread[0], 2);
    assert_true(heard.finding.has_other_thread);
    assert_int_equal(heard.finding.other_thread[0], 0);
}

static void the_check_can_be_switched_off(void **state)
{
    quench_control_1.set_checks(USUAL_CHECKS & ~CHECK_BIT(CHECK_RACE));
    launch(two_blocks, 2, 1, false, 0);
    quench_control_1.set_checks(USUAL_CHECKS);
    assert_clean();
}

// Clocks that were copied whole would make this quadratic: some 10^9 steps.
static void a_lock_can_be_shared_by_a_large_grid(void **state)
{
    assert_int_equal(launch(lock_release, 1000, 32, true, 0)[1], 32000);
    assert_clean();
}

static void holding_makes_a_race_bite_and_repeats(void **state)
{
    static const unsigned shapes[][2] = {{1, 64}, {8, 1}};
    uint32_t place = signature_place("count_up", "data[0] += 1;", 0);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        unsigned blocks = shapes[i][0], threads = shapes[i][1], bitten = 0;
        for (uint32_t number = 1; number <= 16; number++) {
            uint64_t seed = schedule_holding(place, number);
            int count = *launch(count_up, blocks, threads, 0, seed);
            assert_int_equal(*launch(count_up, blocks, threads, 0, seed), count);
            assert_int_equal(*launch(count_up, blocks, threads, 0, number), blocks * threads);
            bitten += count != (int)(blocks * threads);
        }
        assert_in_range(bitten, 4, 16);
    }
}

static void a_held_lane_does_not_hang_those_that_wait_for_it(void **state)
{
    uint32_t place = signature_place("lock_release", "data[1]++;", 0);
    for (uint32_t number = 1; number <= 4; number++) {
        assert_int_equal(launch(lock_release, 2, 8, true, schedule_holding(place, number))[1], 16);
        assert_clean();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_race_is_a_warning_under_every_schedule),
        cmocka_unit_test(each_mended_kernel_is_silent),
        cmocka_unit_test(both_threads_and_lines_are_given),
        cmocka_unit_test(the_check_can_be_switched_off),
        cmocka_unit_test(a_lock_can_be_shared_by_a_large_grid),
        cmocka_unit_test(holding_makes_a_race_bite_and_repeats),
        cmocka_unit_test(a_held_lane_does_not_hang_those_that_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
