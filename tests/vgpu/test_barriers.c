#include "tests/vgpu/rig.h"

#include "core/json.h"

kernel branching, calling, skipping, skipping_a_turn, naming, masking, masking_before_a_barrier,
    masking_each_other, voting_in_a_branch, summing, returning, returning_in_a_loop, unrolled,
    unaligned;

// The second follows what a shuffle reads from an absent lane.
#define CHECKED "barrier,uninitialized"

static const struct misuse {
    kernel *function;
    int wrong;
    enum severity severity;
    const char *statement, *message;
} misuses[] = {
    {branching, 16, SEVERITY_ERROR, "__syncthreads", "one warp are at different barriers"},
    {branching, 32, SEVERITY_ERROR, "__syncthreads", "one block are at different barriers"},
    {calling, 16, SEVERITY_ERROR, "__syncthreads", "one warp come to this line by different ways"},
    {calling, 32, SEVERITY_ERROR, "__syncthreads", "one block come to this line by different"},
    {skipping, 5, SEVERITY_WARNING, "__syncthreads", "5 of its 64 threads went round"},
    {skipping, 32, SEVERITY_WARNING, "__syncthreads", "32 of its 64 threads went round"},
    {skipping_a_turn, 16, SEVERITY_WARNING, "__syncthreads", "the first of them thread (48,0,0)"},
    {naming, 1, SEVERITY_ERROR, "bar.sync", "barrier 1 is used for 64 threads and for 96"},
    {naming, 2, SEVERITY_ERROR, "bar.sync", "for a reduction and for something else"},
    {naming, 3, SEVERITY_WARNING, "bar.arrive", "counts twice"},
    {naming, 4, SEVERITY_ERROR, "bar.sync", "deadlock"},
    {masking, 1 << 16, SEVERITY_WARNING, "__shfl_xor_sync",
     "0x0001ffff names lane 16, which gave 0xffff0000"},
    {masking_before_a_barrier, 1 << 16, SEVERITY_ERROR, "__syncwarp", "deadlock"},
    {masking_each_other, 4, SEVERITY_ERROR, "__syncwarp",
     "lane 0 gives 0xfffffffb, and lane 1 gives 0xffffffff"},
    {voting_in_a_branch, 4, SEVERITY_WARNING, "__ballot_sync", "names the lanes 0x0000000f"},
    {summing, 1, SEVERITY_WARNING, "__shfl_down_sync", "which has ended"},
    {summing, 2, SEVERITY_WARNING, "__shfl_down_sync", "which is not in its mask"},
};

static void launch(kernel *function, int wrong, uint64_t seed, const char *checks)
{
    rig_choose_checks(checks);
    rig_begin((struct environment){seed});
    int *out = rig_upload((int[65]){0}, sizeof(int[65]));
    LAUNCH(function, 2, 64, &out, &wrong);
}

static void each_misuse_is_named_and_its_twin_is_silent(void **state)
{
    for (size_t i = 0; i < 2 * COUNT_OF(misuses); i++) {
        const struct misuse *misuse = &misuses[i / 2];
        launch(misuse->function, 0, i % 2 * i, CHECKED);
        assert_clean();

        launch(misuse->function, misuse->wrong, i % 2 * i, CHECKED);
        cudaError_t status = cudaDeviceSynchronize();
        assert_contains(heard.findings == 1 ? heard.finding.message : "", misuse->message);
        assert_contains(heard.finding.statement, misuse->statement);
        assert_int_equal(heard.finding.kind, KIND_BARRIER);
        assert_int_equal(heard.finding.severity, misuse->severity);
        assert_int_equal(status,
                         misuse->severity == SEVERITY_ERROR ? cudaErrorLaunchFailure : cudaSuccess);
    }
}

static void everyday_code_is_silent(void **state)
{
    kernel *const functions[] = {returning, returning_in_a_loop, unrolled, unaligned};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        for (int threads = 7; threads < 64; threads += 25) {
            launch(functions[i], threads, (uint64_t)threads % 2, CHECKED);
            assert_clean();
        }
}

static void both_barriers_are_shown(void **state)
{
    launch(branching, 32, 0, CHECKED);
    cudaDeviceSynchronize();
    assert_int_equal(heard.finding.other_line, heard.finding.line + 4);
    assert_int_equal(heard.finding.thread[0], 0);
    assert_int_equal(heard.finding.other_thread[0], 32);
}

static void the_check_can_be_left_out(void **state)
{
    launch(branching, 16, 0, "none");
    assert_clean();
}

static void a_deadlock_says_where_each_group_waits(void **state)
{
    launch(masking_before_a_barrier, 1 << 16, 0, CHECKED);
    cudaDeviceSynchronize();
    const json_t *lower = json_array_get(heard.finding.waits, 0);
    const json_t *upper = json_array_get(heard.finding.waits, 1);
    assert_int_equal(json_array_size(heard.finding.waits), 2);
    assert_string_equal(json_get_text(lower, "state"), "warp");
    assert_int_equal(json_get_count(lower, "threads"), 32);
    assert_int_equal(json_get_count(lower, "mask"), 0x1ffff);
    assert_int_equal(json_get_count(lower, "missing"), 0x10000);
    assert_string_equal(json_get_text(upper, "state"), "barrier");
    assert_int_equal(json_get_count(upper, "line"), json_get_count(lower, "line") + 1);

    struct buffer text = {0};
    finding_describe(&heard.finding, &text);
    assert_contains(buffer_text(&text),
                    "32 threads wait with the mask 0x0001ffff for the lanes 0x00010000\n");
    assert_contains(buffer_text(&text), "32 threads wait at barrier 0\n");
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_misuse_is_named_and_its_twin_is_silent),
        cmocka_unit_test(everyday_code_is_silent),
        cmocka_unit_test(both_barriers_are_shown),
        cmocka_unit_test(the_check_can_be_left_out),
        cmocka_unit_test(a_deadlock_says_where_each_group_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
