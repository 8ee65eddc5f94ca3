#include "core/calls.h"
#include "tests/faults/injecting.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

static cudaError_t try_malloc(size_t size)
{
    void *memory;
    return cudaMalloc(&memory, size);
}

static void a_call_fails_once_or_from_then_on(void **state)
{
    for (int input = 0; input < 2; input++) {
        inject("fail:cudaMalloc@2 fail=cudaErrorInvalidValue:cudaMall*@4+ fail:cudaFree");
        const cudaError_t expected[] = {0, cudaErrorMemoryAllocation, 0, cudaErrorInvalidValue,
                                        cudaErrorInvalidValue};
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            assert_int_equal(try_malloc(4), expected[i]);
        assert_int_equal(fired, 3);
    }
}

static void *peek(void *status)
{
    *(cudaError_t *)status = cudaPeekAtLastError();
    return NULL;
}

static cudaError_t peek_in_another_thread(void)
{
    pthread_t thread;
    cudaError_t status;
    pthread_create(&thread, NULL, peek, &status);
    pthread_join(thread, NULL);
    return status;
}

static void the_last_error_is_the_latest_of_the_thread(void **state)
{
    inject("fail:cudaMalloc");
    try_malloc(4);
    assert_success(cudaDeviceSynchronize());
    assert_success(peek_in_another_thread());
    assert_int_equal(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
    assert_success(cudaGetLastError());

    try_malloc(4);
    cudaSetDevice(99);
    assert_int_equal(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    try_malloc(4);
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
    assert_success(cudaGetLastError());
}

static void a_launch_is_known_by_its_kernel(void **state)
{
    inject("fail=cudaErrorLaunchOutOfResources:kernel=append_*@2 fail:kernel=rotate");
    int *number = new_number();
    append(NULL, number, 1);
    assert_int_equal(try_append(NULL, number, 2), cudaErrorLaunchOutOfResources);
    append(NULL, number, 3);
    assert_int_equal(value_of(number), 13);
    assert_int_equal(fired, 1);
}

static void a_failed_wait_or_release_has_still_been_done(void **state)
{
    inject("fail:cudaStreamSynchronize fail:cudaFree");
    int *number = rig_managed(sizeof *number);
    append(NULL, number, 7);
    assert_int_equal(cudaStreamSynchronize(NULL), cudaErrorInvalidResourceHandle);
    assert_int_equal(*number, 7);
    size_t before, after, total;
    cudaMemGetInfo(&before, &total);
    assert_int_equal(cudaFree(new_number()), cudaErrorInvalidValue);
    cudaMemGetInfo(&after, &total);
    assert_int_equal(after, before);
}

static void memory_runs_out_at_its_limit(void **state)
{
    inject("memory=1M pinned=1K");
    void *memory;
    struct cudaPitchedPtr box;
    size_t vacant, total;
    assert_success(cudaMallocAsync(&memory, 768 << 10, NULL));
    assert_success(cudaMemGetInfo(&vacant, &total));
    assert_true(vacant == 256 << 10 && total == 1 << 20 && !fired);
    assert_int_equal(try_malloc(vacant + 1), cudaErrorMemoryAllocation);
    assert_int_equal(cudaMalloc3D(&box, (struct cudaExtent){512, 32, 17}),
                     cudaErrorMemoryAllocation);
    assert_success(cudaMalloc3D(&box, (struct cudaExtent){512, 32, 16}));
    assert_success(cudaFreeAsync(memory, NULL));
    assert_success(try_malloc(768 << 10));
    assert_success(cudaMallocHost(&memory, 1024));
    assert_int_equal(fired, 1);
    assert_int_equal(cudaHostAlloc(&memory, 1, 0), cudaErrorMemoryAllocation);
}

static void a_sticky_error_surfaces_late_and_everywhere(void **state)
{
    inject("sticky=ecc:kernel=append_digit@1");
    int *number = new_number();
    cudaStream_t stream = new_stream(cudaStreamNonBlocking), other = new_stream(0);
    append(stream, number, 1);
    assert_success(cudaGetLastError());
    assert_success(cudaMemsetAsync(number, 0, 4, stream));
    assert_int_equal(cudaStreamQuery(other), cudaErrorECCUncorrectable);
    assert_int_equal(try_malloc(4), cudaErrorECCUncorrectable);
    assert_int_equal(cuStreamSynchronize(stream), CUDA_ERROR_ECC_UNCORRECTABLE);
    cudaGetLastError();
    assert_int_equal(cudaGetLastError(), cudaErrorECCUncorrectable);
    assert_int_equal(peek_in_another_thread(), cudaErrorECCUncorrectable);
    assert_success(cudaDeviceReset());
    assert_success(try_malloc(4));

    inject("sticky=lost:cudaMalloc@1,late=3");
    assert_success(try_malloc(4));
    assert_success(cudaDeviceSynchronize());
    assert_success(try_malloc(4));
    assert_int_equal(try_malloc(4), cudaErrorUnknown);
    assert_int_equal(cudaDeviceReset(), cudaErrorUnknown);
}

static void count_call(void *count)
{
    ++*(atomic_int *)count;
}

static void keep_status(cudaStream_t stream, cudaError_t status, void *kept)
{
    *(atomic_int *)kept = (int)status;
}

static void behind_a_sticky_error_only_callbacks_are_called(void **state)
{
    inject("sticky=assert:cudaLaunchHostFunc@2");
    atomic_int count = 0, status = 0;
    for (int i = 0; i < 3; i++)
        assert_success(cudaLaunchHostFunc(NULL, count_call, &count));
    assert_success(cudaStreamAddCallback(NULL, keep_status, &status, 0));
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorAssert);
    assert_int_equal(count, 1);
    assert_int_equal(status, cudaErrorAssert);
}

static void a_stalled_stream_holds_up_what_follows_it(void **state)
{
    inject("slow-stream=forever:kernel=append_digit slow-event=forever@3");
    cudaStream_t stalled = new_stream(0), follower = new_stream(0), other = new_stream(0);
    cudaEvent_t before = new_event(), after = new_event(), slow = new_event();
    int *number = new_number();
    assert_success(cudaEventRecord(before, stalled));
    append(stalled, number, 1);
    assert_success(cudaEventRecord(after, stalled));
    assert_success(cudaEventRecord(slow, other));
    assert_success(cudaStreamWaitEvent(follower, after, 0));
    assert_success(cudaEventSynchronize(before));
    assert_success(cudaStreamSynchronize(other));
    quench_control_1.drain();
    assert_int_equal(cudaStreamQuery(stalled), cudaErrorNotReady);
    assert_int_equal(cudaStreamQuery(follower), cudaErrorNotReady);
    assert_int_equal(cudaEventQuery(after), cudaErrorNotReady);
    assert_int_equal(cudaEventQuery(slow), cudaErrorNotReady);
    assert_success(cudaGetLastError());
}

static void what_is_slow_answers_in_the_end(void **state)
{
    inject("slow-stream=20ms:cudaMemsetAsync slow-device=1ms:cudaMalloc slow-callback=1ms");
    atomic_int count = 0;
    assert_success(cudaMemsetAsync(new_number(), 0, 4, NULL));
    assert_success(cudaLaunchHostFunc(NULL, count_call, &count));
    assert_success(cudaDeviceSynchronize());
    assert_success(cudaStreamQuery(NULL));
    assert_true(count == 1 && fired == 7);
}

static void a_stalled_callback_waits_for_the_end_of_the_input(void **state)
{
    inject("slow-callback=forever");
    atomic_int count = 0;
    assert_success(cudaLaunchHostFunc(NULL, count_call, &count));
    quench_injector_1.begin_input(&(struct environment){0}); // The queries go to the device.
    for (int i = 0; i < 5; i++)
        assert_int_equal(cudaStreamQuery(NULL), cudaErrorNotReady);
    assert_int_equal(count, 0);
    quench_injector_1.end_input();
    assert_clean();
    assert_int_equal(count, 1);
}

static void a_call_counts_however_the_function_was_found(void **state)
{
    inject("none");
    __typeof__(&cuMemAlloc) functions[4] = {
        cuMemAlloc, dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemAlloc_v2")};
    assert_success(cuInit(0));
    assert_success(cuGetProcAddress("cuMemAlloc", (void **)&functions[2], 12000, 0, NULL));
    assert_success(
        cudaGetDriverEntryPointByVersion("cuMemAlloc", (void **)&functions[3], 12000, 0, NULL));
    __typeof__(&cudaMalloc) by_name = dlsym(dlopen("libcudart.so.13", RTLD_LAZY), "cudaMalloc");

    inject("fail:cuMemAlloc@2+ fail:cudaMalloc@2");
    CUdeviceptr memory;
    assert_success(try_malloc(4));
    assert_int_equal(by_name((void **)&memory, 4), cudaErrorMemoryAllocation);
    cudaGetLastError();
    assert_success(cuMemAlloc(&memory, 4));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        assert_int_equal(functions[i](&memory, 4), CUDA_ERROR_OUT_OF_MEMORY);
    assert_success(cudaGetLastError());
}

static void every_code_is_one_that_its_call_documents(void **state)
{
    assert_true(call_count > 600);
    for (const struct call *call = calls; call < calls + call_count; call++) {
        assert_ptr_equal(call_of_symbol(call->name), call);
        for (uint64_t seed = 0; *call->codes && seed < 20; seed++) {
            struct fault fault = {.seed = seed};
            int code = call_code_for(call, &fault, fault_lot(&fault, 1));
            const int *allowed = call->codes;
            while (*allowed && *allowed != code)
                allowed++;
            assert_true(*allowed && code != CODE_NOT_READY);
        }
    }
    assert_string_equal(call_of_symbol("__cudaLaunchKernel_ptsz")->name, "cudaLaunchKernel");
    assert_int_equal(call_of_symbol("cuMemcpyHtoDAsync_v2")->stream_word, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_fails_once_or_from_then_on),
        cmocka_unit_test(the_last_error_is_the_latest_of_the_thread),
        cmocka_unit_test(a_launch_is_known_by_its_kernel),
        cmocka_unit_test(a_failed_wait_or_release_has_still_been_done),
        cmocka_unit_test(memory_runs_out_at_its_limit),
        cmocka_unit_test(a_sticky_error_surfaces_late_and_everywhere),
        cmocka_unit_test(behind_a_sticky_error_only_callbacks_are_called),
        cmocka_unit_test(a_stalled_stream_holds_up_what_follows_it),
        cmocka_unit_test(what_is_slow_answers_in_the_end),
        cmocka_unit_test(a_stalled_callback_waits_for_the_end_of_the_input),
        cmocka_unit_test(a_call_counts_however_the_function_was_found),
        cmocka_unit_test(every_code_is_one_that_its_call_documents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
