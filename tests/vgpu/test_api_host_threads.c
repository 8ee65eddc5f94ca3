// Each of these would hang if it failed.
#include "tests/vgpu/api.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

__typeof__(cudaStreamGetId) cudaStreamGetId_ptsz;

static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static void await_flag(atomic_int *flag)
{
    while (!*flag)
        sched_yield();
}

static void count_under_lock(void *count)
{
    pthread_mutex_lock(&allocator_lock);
    ++*(int *)count;
    pthread_mutex_unlock(&allocator_lock);
}

static void a_host_function_may_want_a_lock_that_is_held_across_calls(void **state)
{
    begin(0);
    cudaStream_t stream = new_stream(0), other = new_stream(0);
    int count = 0;
    pthread_mutex_lock(&allocator_lock);
    assert_success(cudaLaunchHostFunc(stream, count_under_lock, &count));
    for (int i = 0; i < 3; i++)
        assert_int_equal(cudaStreamQuery(stream), cudaErrorNotReady);
    assert_success(cudaMemsetAsync(rig_managed(4), 0, 4, other));
    assert_success(cudaStreamSynchronize(other));
    pthread_mutex_unlock(&allocator_lock);
    assert_clean();
    assert_int_equal(count, 1);
}

static void wait_for_device(void *status)
{
    *(cudaError_t *)status = cudaDeviceSynchronize();
}

static void a_host_function_may_not_wait_for_itself(void **state)
{
    begin(0);
    cudaError_t status = cudaSuccess;
    assert_success(cudaLaunchHostFunc(NULL, wait_for_device, &status));
    assert_clean();
    assert_int_equal(status, cudaErrorNotPermitted);
}

static void a_host_that_spins_on_memory_sees_progress(void **state)
{
    begin(0);
    atomic_int *flags = rig_managed(3 * sizeof *flags);
    assert_success(LAUNCH(shake_hands, 1, 1, &flags));
    await_flag(&flags[0]);
    flags[1] = 1;
    await_flag(&flags[2]);
    assert_clean();
}

static void *answer_by_copy(void *argument)
{
    atomic_int *flags = argument;
    cudaStream_t stream;
    await_flag(&flags[0]);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMemsetAsync(&flags[1], 1, 1, stream);
    return (void *)(uintptr_t)cudaStreamSynchronize(stream);
}

static void a_kernel_that_waits_lets_other_threads_call(void **state)
{
    begin(0);
    atomic_int *flags = rig_managed(3 * sizeof *flags);
    void *status;
    pthread_t thread = start(answer_by_copy, flags);
    assert_success(LAUNCH(shake_hands, 1, 1, &flags));
    assert_clean();
    pthread_join(thread, &status);
    assert_null(status);
    assert_int_equal(flags[2], 1);
}

struct job {
    int device, first_device, *number;
    unsigned long long stream;
    cudaError_t status;
};

static void *work_in_own_stream(void *argument)
{
    struct job *job = argument;
    cudaGetDevice(&job->first_device);
    cudaSetDevice(job->device);
    cudaStreamGetId_ptsz(NULL, &job->stream);
    for (int digit = 1; digit <= 8; digit++) {
        try_append(cudaStreamPerThread, job->number, digit);
        cudaStreamQuery(cudaStreamPerThread);
    }
    cudaStreamSynchronize(cudaStreamPerThread);
    job->status = cudaGetLastError();
    return NULL;
}

static void each_thread_has_its_own_device_stream_and_last_error(void **state)
{
    begin(0);
    struct job jobs[4];
    pthread_t threads[COUNT_OF(jobs)];
    unsigned long long legacy, own, named;
    assert_success(cudaSetDevice(1));
    assert_success(cudaStreamGetId(NULL, &legacy) | cudaStreamGetId_ptsz(NULL, &own) |
                   cudaStreamGetId(cudaStreamPerThread, &named));
    assert_true(own == named && own != legacy);
    assert_int_equal(cudaSetDevice(2), cudaErrorInvalidDevice);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        jobs[i] = (struct job){.device = i % 2, .number = rig_managed(sizeof(int))};
        threads[i] = start(work_in_own_stream, &jobs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        pthread_join(threads[i], NULL);
        assert_success(jobs[i].status);
        assert_int_equal(jobs[i].first_device, 0);
        assert_int_equal(*jobs[i].number, 12345678);
        assert_true(jobs[i].stream != own && (!i || jobs[i].stream != jobs[i - 1].stream));
    }
}

static void *end_capture(void *stream)
{
    cudaGraph_t graph;
    return (void *)(uintptr_t)cudaStreamEndCapture(stream, &graph);
}

static void *allocate(void *unused)
{
    void *memory;
    return (void *)(uintptr_t)cudaMalloc(&memory, 4);
}

static void the_mode_of_a_capture_says_what_other_threads_may_do(void **state)
{
    static const struct {
        enum cudaStreamCaptureMode mode;
        cudaError_t expected;
        void *(*call)(void *);
    } rows[] = {{cudaStreamCaptureModeGlobal, cudaErrorStreamCaptureUnsupported, allocate},
                {cudaStreamCaptureModeThreadLocal, cudaSuccess, allocate},
                {cudaStreamCaptureModeThreadLocal, cudaErrorStreamCaptureWrongThread, end_capture},
                {cudaStreamCaptureModeRelaxed, cudaSuccess, end_capture}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        begin(0);
        cudaStream_t stream = new_stream(0);
        void *status;
        assert_success(cudaStreamBeginCapture(stream, rows[i].mode));
        pthread_join(start(rows[i].call, stream), &status);
        assert_int_equal((uintptr_t)status, rows[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_function_may_want_a_lock_that_is_held_across_calls),
        cmocka_unit_test(a_host_function_may_not_wait_for_itself),
        cmocka_unit_test(a_host_that_spins_on_memory_sees_progress),
        cmocka_unit_test(a_kernel_that_waits_lets_other_threads_call),
        cmocka_unit_test(each_thread_has_its_own_device_stream_and_last_error),
        cmocka_unit_test(the_mode_of_a_capture_says_what_other_threads_may_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
