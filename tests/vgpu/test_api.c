#include "tests/vgpu/api.h"

#include <semaphore.h>

static void streams_keep_the_order_that_was_asked_for(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        rig_begin((struct environment){seed});
        int *number = rig_managed(sizeof *number);
        cudaStream_t blocking, apart;
        cudaEvent_t start, reached;
        float milliseconds;
        assert_success(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking) |
                       cudaStreamCreate(&blocking));
        assert_success(cudaEventCreate(&start) | cudaEventCreate(&reached) |
                       cudaEventRecord(start, blocking));
        append(blocking, number, 1);
        append(NULL, number, 2);
        append(blocking, number, 3);
        assert_success(cudaEventRecord(reached, blocking) | cudaStreamWaitEvent(apart, reached, 0));
        assert_success(cudaStreamDestroy(blocking));
        append(apart, number, 4);
        assert_true(seed || *number == 0);

        for (int polls = 0; cudaStreamQuery(apart) == cudaErrorNotReady; polls++)
            assert_in_range(polls, 0, 20);
        assert_int_equal(*number, 1234);
        assert_success(cudaEventElapsedTime(&milliseconds, start, reached));
        assert_true(milliseconds > 0);
        assert_success(cudaStreamDestroy(apart) | cudaEventDestroy(start) |
                       cudaEventDestroy(reached));
        assert_clean();
        assert_int_equal(cudaStreamQuery(apart), cudaErrorInvalidResourceHandle);
    }
}

static void pageable_memory_is_read_at_once_and_pinned_later(void **state)
{
    rig_begin((struct environment){0});
    int *device = rig_upload((int[2]){0}, 8), pageable = 1, *pinned, back[2];
    assert_success(cudaMallocHost((void **)&pinned, 4));
    *pinned = 1;
    assert_success(cudaMemcpyAsync(device, &pageable, 4, cudaMemcpyHostToDevice, NULL));
    assert_success(cudaMemcpyAsync(device + 1, pinned, 4, cudaMemcpyDefault, NULL));
    pageable = *pinned = 2;
    assert_success(cudaMemcpyAsync(back, device, 8, cudaMemcpyDeviceToHost, NULL));
    assert_int_equal(back[0], 1);
    assert_int_equal(back[1], pageable);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void a_host_that_waits_outside_cuda_is_called_back(void **state)
{
    rig_begin((struct environment){0});
    int *number = rig_managed(sizeof *number);
    sem_t called;
    sem_init(&called, 0, 0);
    append(NULL, number, 7);
    assert_success(cudaLaunchHostFunc(NULL, post, &called));
    sem_wait(&called);
    assert_int_equal(*number, 7);
    assert_clean();
}

static void symbols_can_be_set_and_a_reset_restores_them(void **state)
{
    rig_begin((struct environment){0});
    int *number = rig_managed(sizeof *number), factor = 100;
    assert_success(cudaMemcpyToSymbol(factor_symbol(), &factor, 4, 0, cudaMemcpyHostToDevice));
    append(NULL, number, 1);
    append(NULL, number, 2);
    assert_clean();
    assert_int_equal(*number, 102);
    assert_int_equal(cudaMemcpyToSymbol(&factor, &factor, 4, 0, cudaMemcpyHostToDevice),
                     cudaErrorInvalidSymbol);
    rig_begin((struct environment){0});
    assert_success(cudaMemcpyFromSymbol(&factor, factor_symbol(), 4, 0, cudaMemcpyDeviceToHost));
    assert_int_equal(factor, 10);
}

static void fresh_memory_holds_the_fill_and_addresses_repeat(void **state)
{
    static const unsigned fills[] = {
        [FILL_ZERO] = 0, [FILL_JUNK] = 0xA5A5A5A5, [FILL_NAN] = 0xFFFFFFFF};
    void *fresh, *first = NULL;
    for (int fill = FILL_NAN, index = 2; fill >= 0; fill--) {
        rig_begin((struct environment){.fill = fill});
        unsigned *out = rig_managed(12);
        assert_success(cudaMalloc(&fresh, 16));
        first = first ? first : fresh;
        assert_ptr_equal(fresh, first);
        LAUNCH(read_fresh, 1, 1, &out, &fresh, &index);
        assert_clean();
        for (int space = 0; space < 3; space++)
            assert_int_equal(out[space], fills[fill]);
    }
}

static void allocations_may_be_many_or_huge(void **state)
{
    rig_begin((struct environment){0});
    char *huge, *small;
    for (int i = 0; i < 20000; i++)
        assert_success(cudaMalloc((void **)&small, 8));
    rig_begin((struct environment){0});
    assert_success(cudaMalloc((void **)&huge, 8ULL << 30));
    int *last = (int *)(huge + (8ULL << 30)) - 1, number;
    assert_success(cudaMemset(last, 0, 4));
    append(NULL, last, 5);
    assert_success(cudaMemcpy(&number, last, 4, cudaMemcpyDeviceToHost));
    assert_int_equal(number, 5);
    assert_int_equal(cudaMalloc((void **)&small, 9ULL << 30), cudaErrorMemoryAllocation);
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
    assert_clean();
}

static void bad_calls_are_findings_that_do_not_stick(void **state)
{
    rig_begin((struct environment){0});
    int *number = rig_upload((int[1]){0}, 4), two[2] = {0};
    assert_int_equal(LAUNCH(append_digit, 0, 1, &number, two), cudaErrorInvalidConfiguration);
    assert_int_equal(heard.finding.kind, KIND_LAUNCH_FAILURE);
    assert_string_equal(heard.finding.kernel, "append_digit");
    assert_int_equal(cudaMemcpy(number, two, 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    assert_int_equal(heard.finding.kind, KIND_OUT_OF_BOUNDS);
    cudaStream_t gone;
    assert_success(cudaStreamCreate(&gone));
    assert_success(cudaStreamDestroy(gone));
    assert_int_equal(LAUNCH_ON(gone, append_digit, 1, 1, 0, &number, two),
                     cudaErrorInvalidResourceHandle);
    assert_int_equal(cudaMemcpyToSymbol(factor_symbol(), two, 4, 64, cudaMemcpyHostToDevice),
                     cudaErrorInvalidValue);
    assert_int_equal(cudaMemset(two, 0, 4), cudaErrorInvalidValue);
    assert_int_equal(cudaFree((char *)number + 1), cudaErrorInvalidValue);
    assert_int_equal(heard.findings, 6);
    assert_success(cudaFree(number));
    assert_int_equal(cudaFree(number), cudaErrorInvalidValue);
    assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidValue);
    assert_success(cudaGetLastError() | cudaDeviceSynchronize());
    assert_string_equal(cudaGetErrorName(cudaErrorECCUncorrectable), "cudaErrorECCUncorrectable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_keep_the_order_that_was_asked_for),
        cmocka_unit_test(pageable_memory_is_read_at_once_and_pinned_later),
        cmocka_unit_test(a_host_that_waits_outside_cuda_is_called_back),
        cmocka_unit_test(symbols_can_be_set_and_a_reset_restores_them),
        cmocka_unit_test(fresh_memory_holds_the_fill_and_addresses_repeat),
        cmocka_unit_test(allocations_may_be_many_or_huge),
        cmocka_unit_test(bad_calls_are_findings_that_do_not_stick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
