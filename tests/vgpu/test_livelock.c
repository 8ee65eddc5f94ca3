#include "tests/vgpu/rig.h"

#include "core/json.h"

#include <pthread.h>

kernel locking, waiting, waiting_for_the_last_block, counting;

// Several times as many as it takes to find a livelock in one block.
#define STEPS (1 << 24)

static int *begin(uint64_t seed, uint64_t budget)
{
    rig_choose_checks("hang");
    rig_begin((struct environment){seed});
    quench_control_1.set_step_budget(budget);
    return rig_upload((int[2]){0}, sizeof(int[2]));
}

static void assert_hang(const char *words)
{
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorLaunchTimeout);
    assert_int_equal(heard.finding.kind, KIND_HANG);
    assert_contains(heard.finding.message, words);
}

static void assert_group(size_t index, const char *state, uint64_t threads, const char *statement)
{
    const json_t *group = json_array_get(heard.finding.waits, index);
    assert_string_equal(json_get_text(group, "state"), state);
    assert_int_equal(json_get_count(group, "threads"), threads);
    assert_contains(json_get_text(group, "statement"), statement);
}

static void a_lock_that_is_kept_is_a_livelock(void **state)
{
    int *lock = begin(0, STEPS);
    LAUNCH(locking, 2, 64, &lock, &(int){1});
    assert_clean();
    LAUNCH(locking, 2, 64, &lock, &(int){0});
    assert_hang("livelock");
    assert_int_equal(json_array_size(heard.finding.waits), 2);
    assert_group(0, "barrier", 57 + 56, "__syncthreads");
    assert_group(1, "spinning", 7 + 8, "atomicCAS");
    assert_int_equal(json_get_count(json_array_get(heard.finding.waits, 1), "blocks"), 2);
}

static void the_budget_gives_the_same_signature(void **state)
{
    for (uint64_t seed = 0; seed < 2; seed++)
        for (int soon = 0; soon < 2; soon++) {
            int *lock = begin(seed, soon ? 10000 : STEPS);
            LAUNCH(locking, 1, 64, &lock, &(int){0});
            assert_hang(soon ? "budget" : "livelock");
            assert_string_equal(heard.finding.signature,
                                "hang:locking:while(atomicCAS(lock,0,1)!=0)");
            assert_int_equal(json_array_size(heard.finding.waits), 2);
        }
}

static void long_work_is_no_livelock(void **state)
{
    for (int way = 0; way < 4; way++) {
        int *words = begin(0, UINT32_MAX);
        LAUNCH(counting, 1, 2, &words, &way, &(int){STEPS});
        assert_clean();
    }
}

static void a_block_must_be_able_to_start(void **state)
{
    int *flag = begin(0, UINT32_MAX);
    LAUNCH(waiting_for_the_last_block, 64, 1, &flag);
    assert_clean();
    flag = begin(0, UINT32_MAX);
    LAUNCH(waiting_for_the_last_block, 66, 1, &flag);
    assert_hang("2 blocks cannot start until one of the 64 resident ends");
}

static cudaStream_t new_stream(void)
{
    cudaStream_t stream;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    return stream;
}

static void another_stream_may_end_the_wait(void **state)
{
    int *first = begin(0, UINT32_MAX);
    cudaDeviceSynchronize();
    LAUNCH_ON(new_stream(), waiting, 1, 2, 0, &first, &first);
    LAUNCH_ON(new_stream(), counting, 1, 1, 0, &first, &(int){0}, &(int){2 * STEPS});
    assert_clean();

    first = begin(0, STEPS);
    int *second = first + 1;
    cudaDeviceSynchronize();
    LAUNCH_ON(new_stream(), waiting, 1, 2, 0, &first, &second);
    LAUNCH_ON(new_stream(), waiting, 1, 2, 0, &second, &first);
    assert_hang("the same holds in 1 other stream");
    assert_group(0, "spinning", 4, "__nanosleep");
}

static void a_host_that_polls_may_end_the_wait(void **state)
{
    int *flag = begin(0, UINT32_MAX);
    cudaStream_t stream = new_stream();
    cudaDeviceSynchronize();
    LAUNCH_ON(stream, waiting, 1, 2, 0, &flag, &flag);
    for (int i = 0; i < 8; i++)
        assert_int_equal(cudaStreamQuery(stream), cudaErrorNotReady);
    cudaMemsetAsync(flag, 1, 1, new_stream());
    assert_clean();
}

static void *wait_at(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

// Nobody does write, so the budget has the last word.
static void what_the_host_could_write_is_left_to_the_budget(void **state)
{
    begin(0, STEPS);
    int *flag = rig_managed(sizeof *flag);
    LAUNCH(waiting, 1, 2, &flag, &flag);
    assert_hang("budget");

    pthread_t thread;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, wait_at, &barrier), 0);
    flag = begin(0, STEPS);
    LAUNCH(waiting, 1, 2, &flag, &flag);
    assert_hang("budget");
    wait_at(&barrier);
    pthread_join(thread, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_that_is_kept_is_a_livelock),
        cmocka_unit_test(the_budget_gives_the_same_signature),
        cmocka_unit_test(long_work_is_no_livelock),
        cmocka_unit_test(a_block_must_be_able_to_start),
        cmocka_unit_test(another_stream_may_end_the_wait),
        cmocka_unit_test(a_host_that_polls_may_end_the_wait),
        cmocka_unit_test(what_the_host_could_write_is_left_to_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
