// The programs of test_streams.c, each faulty or mended as it is told, and what they run in.
#pragma once

#include "tests/vgpu/api.h"

#include "core/buffer.h"

#include <pthread.h>
#include <quench/pieces.h>
#include <semaphore.h>
#include <string.h>

#define SIZE 64
#define PROGRAM static __attribute__((noinline)) void

kernel produce, consume, count, borrow;

static struct buffer told[SEVERITY_COUNT]; // a line for each finding: its signature and message
static cudaStream_t one, two;              // they do not wait for the legacy stream
static char *data, *result, *pinned;

static void found(const struct finding *finding)
{
    buffer_print(&told[finding->severity], "%s <%s>\n", finding->signature, finding->message);
}

static void refused(const char *what)
{
    fail_msg("refused: %s", what);
}

static const char *told_of(enum severity severity)
{
    return buffer_text(&told[severity]);
}

static void begin_bare(uint64_t seed)
{
    begin(seed);
    quench_control_1.listen(&(struct control_listener){found, refused});
    for (int severity = 0; severity < SEVERITY_COUNT; severity++)
        buffer_free(&told[severity]);
}

static void set_up(uint64_t seed)
{
    begin_bare(seed);
    one = new_stream(cudaStreamNonBlocking);
    two = new_stream(cudaStreamNonBlocking);
    data = rig_upload((char[SIZE]){0}, SIZE);
    result = rig_upload((char[SIZE]){0}, SIZE);
    assert_success(cudaMallocHost((void **)&pinned, SIZE));
}

static void write_in(cudaStream_t stream, char *bytes, int stride)
{
    assert_success(LAUNCH_ON(stream, produce, 1, 4, 0, &bytes, &stride));
}

static void read_in(cudaStream_t stream, char *bytes)
{
    assert_success(LAUNCH_ON(stream, consume, 1, 1, 0, &bytes, &result));
}

static void follow(cudaStream_t stream, cudaStream_t leader)
{
    cudaEvent_t event = new_event();
    assert_success(cudaEventRecord(event, leader));
    assert_success(cudaStreamWaitEvent(stream, event, 0));
    assert_success(cudaEventDestroy(event));
}

PROGRAM two_kernels(bool mended)
{
    write_in(one, data, 1);
    if (mended)
        follow(two, one);
    read_in(two, data);
}

PROGRAM recorded_too_soon(bool mended)
{
    if (!mended)
        follow(two, one);
    write_in(one, data, 1);
    if (mended)
        follow(two, one);
    read_in(two, data);
}

PROGRAM through_a_third_stream(bool mended)
{
    cudaStream_t third = new_stream(cudaStreamNonBlocking);
    write_in(one, data, 1);
    follow(third, mended ? one : two);
    follow(two, third);
    assert_success(cudaStreamDestroy(third));
    read_in(two, data);
}

PROGRAM after_the_legacy_stream(bool mended)
{
    cudaMemset(data, 1, SIZE);
    read_in(mended ? new_stream(cudaStreamDefault) : two, data);
}

PROGRAM before_the_legacy_stream(bool mended)
{
    cudaStream_t stream = new_stream(mended ? cudaStreamDefault : cudaStreamNonBlocking);
    char back;
    write_in(stream, data, 1);
    assert_success(cudaStreamDestroy(stream));
    assert_success(cudaMemcpy(&back, data, 1, cudaMemcpyDeviceToHost));
}

PROGRAM plain_copy_within_the_device(bool mended)
{
    assert_success(cudaMemcpy(data, mended ? pinned : data + 8, 8, cudaMemcpyDefault));
    read_in(two, data);
}

PROGRAM wait_for_the_wrong_stream(bool mended)
{
    write_in(one, data, 1);
    assert_success(cudaMemsetAsync(result, 0, 1, two));
    assert_success(cudaStreamSynchronize(mended ? one : two));
    read_in(two, data);
}

// The writer has certainly run when the host returns, but the reader was queued before that.
PROGRAM wait_too_late(bool mended)
{
    write_in(one, data, 1);
    if (!mended)
        read_in(two, data);
    while (cudaStreamQuery(one) == cudaErrorNotReady)
        continue;
    read_in(two, data);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

PROGRAM told_by_a_host_function(bool mended)
{
    sem_t done;
    sem_init(&done, 0, 0);
    write_in(one, data, 1);
    assert_success(cudaLaunchHostFunc(mended ? one : two, post, &done));
    sem_wait(&done);
    read_in(two, data);
}

PROGRAM neighbouring_bytes(bool mended)
{
    write_in(one, data, 2);
    write_in(two, data + (mended ? 1 : 6), 4);
}

PROGRAM neighbouring_columns(bool mended)
{
    assert_success(cudaMemset2DAsync(data, 16, 1, 8, 4, one));
    assert_success(cudaMemset2DAsync(data + (mended ? 8 : 7), 16, 2, 8, 4, two));
}

PROGRAM atomics_and_a_fill(bool mended)
{
    assert_success(cudaMemsetAsync(data, 0, 4, one));
    if (mended)
        follow(two, one);
    assert_success(LAUNCH_ON(one, count, 1, 4, 0, &data));
    assert_success(LAUNCH_ON(two, count, 1, 4, 0, &data));
}

PROGRAM two_devices(bool mended)
{
    assert_success(cudaSetDevice(1));
    char *far = rig_upload((char[SIZE]){0}, SIZE);
    write_in(NULL, far, 1);
    if (mended)
        assert_success(cudaDeviceSynchronize());
    assert_success(cudaSetDevice(0));
    assert_success(cudaDeviceSynchronize());
    assert_success(cudaMemcpyPeerAsync(data, 0, far, 1, SIZE, NULL));
}

static void *write_in_own_stream(void *waits)
{
    LAUNCH_ON(cudaStreamPerThread, produce, 1, 4, 0, &data, &(int){1});
    if (*(bool *)waits)
        cudaStreamSynchronize(cudaStreamPerThread);
    return NULL;
}

PROGRAM two_threads(bool mended)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, write_in_own_stream, &mended), 0);
    pthread_join(thread, NULL);
    read_in(cudaStreamPerThread, data);
}

PROGRAM branches_of_a_graph(bool mended)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    assert_success(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    follow(two, one);
    two_kernels(mended);
    follow(one, two);
    assert_success(cudaStreamEndCapture(one, &graph));
    assert_success(cudaGraphInstantiate(&executable, graph, 0));
    assert_success(cudaGraphLaunch(executable, one));
    assert_success(cudaGraphLaunch(executable, two));
    assert_success(cudaMemsetAsync(data, 0, SIZE, two));
    assert_success(cudaGraphExecDestroy(executable) | cudaGraphDestroy(graph));
}

PROGRAM used_before_it_is_allocated(bool mended)
{
    char *block;
    assert_success(cudaMallocAsync((void **)&block, SIZE, one));
    if (mended)
        follow(two, one);
    write_in(two, block, 1);
}

PROGRAM freed_in_another_stream(bool mended)
{
    write_in(one, data, 1);
    if (mended)
        follow(two, one);
    assert_success(cudaFreeAsync(data, two));
}

// Each block gets the backing of the one before, in the pool and on the kernels' heap.
PROGRAM pool_block_freed_by_the_host(bool mended)
{
    char *block;
    for (int turn = 0; turn < 4; turn++) {
        cudaStream_t stream = turn % 2 ? one : two;
        assert_success(cudaMallocAsync((void **)&block, SIZE, stream));
        write_in(stream, block, 1);
        assert_success(LAUNCH_ON(stream, borrow, 1, 1, 0, &(int){true}));
        assert_success(mended ? cudaFreeAsync(block, stream) : cudaFree(block));
    }
}

// A pool of the program's own hands a block to the next stream as soon as the host releases it.
PROGRAM named_block_reused(bool mended)
{
    for (int turn = 0; turn < 2; turn++) {
        char *block = quench_name_piece(data + 16, 16, "hits", QUENCH_BLOCK);
        if (turn && mended)
            follow(two, one);
        write_in(turn ? two : one, block, turn + 1);
        quench_release_piece(block);
    }
}

PROGRAM source_rewritten(bool mended)
{
    write_in(one, result, 1);
    assert_success(cudaMemcpyAsync(data, pinned, SIZE / 2, cudaMemcpyDefault, one));
    pinned[mended ? SIZE / 2 : SIZE / 2 - 1]++;
}

PROGRAM destination_rewritten(bool mended)
{
    assert_success(cudaMemcpyAsync(pinned, data, SIZE, cudaMemcpyDefault, one));
    if (mended)
        assert_success(cudaStreamSynchronize(one));
    pinned[5] = 5;
}

static void change(void *bytes)
{
    *(char *)bytes += 3;
}

PROGRAM source_filled_in_stream_order(bool mended)
{
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 0)
            write_in(one, pinned, 1);
        else if (turn == 1)
            assert_success(cudaLaunchHostFunc(one, change, pinned));
        else
            assert_success(cudaMemcpyAsync(pinned, result, SIZE, cudaMemcpyDefault, one));
        assert_success(cudaMemcpyAsync(data, pinned, SIZE, cudaMemcpyDefault, one));
    }
    write_in(one, pinned + 8, 1);
    assert_success(cudaStreamSynchronize(one));
    assert_success(cudaMemcpyAsync(data, pinned, SIZE, cudaMemcpyDefault, one));
    if (!mended)
        change(pinned);
}

PROGRAM source_freed(bool mended)
{
    assert_success(cudaMemcpyAsync(data, pinned, SIZE, cudaMemcpyDefault, one));
    assert_success(cudaStreamSynchronize(mended ? one : two));
    assert_success(cudaFreeHost(pinned));
}

PROGRAM nobody_records(bool mended)
{
    cudaEvent_t ready = new_event();
    write_in(one, data, 1);
    if (mended)
        assert_success(cudaEventRecord(ready, one));
    assert_success(cudaStreamWaitEvent(two, ready, 0));
}

#define WRITER "produce:bytes[threadIdx.x*stride]=stride;"
#define READER "consume:*sum=bytes[0]+bytes[1];"
