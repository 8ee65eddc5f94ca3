// The error that each wrong call gives. Every row starts from the same scene.
#include "tests/vgpu/api.h"

static int *memory, *managed, number;
static char pageable[64];
static void *pointer;
static size_t size;
static cudaStream_t stream, other, foreign;
static cudaEvent_t event, foreign_event;
static cudaMemPool_t pool;
static cudaGraph_t graph, captured;
static cudaGraphNode_t first, second, node;
static cudaGraphExec_t executable;

static void set_scene(void)
{
    begin(0);
    assert_success(cudaSetDevice(1));
    foreign = new_stream(0);
    foreign_event = new_event();
    assert_success(cudaSetDevice(0));
    memory = rig_upload(pageable, sizeof pageable);
    managed = rig_managed(64);
    stream = new_stream(0);
    other = new_stream(0);
    event = new_event();
    assert_success(cudaDeviceGetDefaultMemPool(&pool, 0));
    assert_success(cudaGraphCreate(&graph, 0));
    assert_success(cudaGraphAddEmptyNode(&first, graph, NULL, 0));
    assert_success(cudaGraphAddEmptyNode(&second, graph, &first, 1));
}

static void called_back(cudaStream_t handle, cudaError_t status, void *argument)
{
    fail_msg("a callback that was refused has been called");
}

static cudaError_t launch_together(unsigned blocks, unsigned threads)
{
    return cudaLaunchCooperativeKernel((const void *)rotate, (dim3){blocks, 1, 1},
                                       (dim3){threads, 1, 1}, (void *[]){&memory, &(int){0}}, 0,
                                       NULL);
}

static cudaError_t add_allocation(void)
{
    struct cudaMemAllocNodeParams wanted = {
        .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = on_device(0)},
        .bytesize = 4};
    return cudaGraphAddMemAllocNode(&node, graph, NULL, 0, &wanted);
}

// `before` must succeed.
#define ROW(expected, before, call)                                 \
    do {                                                            \
        set_scene();                                                \
        _assert_int_equal(before, cudaSuccess, __FILE__, __LINE__); \
        expect(call, cudaError##expected, __LINE__);                \
    } while (0)
#define NOTHING cudaSuccess
#define CAPTURING(handle) cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal)
#define FORKED \
    (CAPTURING(stream) || cudaEventRecord(event, stream) || cudaStreamWaitEvent(other, event, 0))
#define INSTANTIATE cudaGraphInstantiate(&executable, graph, 0)

static void expect(cudaError_t status, cudaError_t expected, int line)
{
    _assert_string_equal(cudaGetErrorName(status), cudaGetErrorName(expected), __FILE__, line);
    _assert_int_equal(cudaGetLastError(), expected, __FILE__, line);
    _assert_int_equal(heard.refusals, 0, __FILE__, line);
    assert_success(cudaGraphDestroy(graph));
}

static void devices(void **state)
{
    ROW(InvalidDevice, NOTHING, cudaSetDevice(2));
    ROW(InvalidDevice, NOTHING, cudaSetDevice(-1));
    ROW(InvalidDevice, NOTHING, cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 2));
    ROW(InvalidValue, NOTHING, cudaDeviceGetAttribute(&number, cudaDevAttrMax, 0));
    ROW(InvalidValue, NOTHING,
        cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
    ROW(InvalidValue, NOTHING, cudaDeviceGetByPCIBusId(&number, "bus"));
    ROW(InvalidDevice, NOTHING, cudaDeviceGetByPCIBusId(&number, "0000:09:00.0"));
    ROW(UnsupportedLimit, NOTHING, cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
    ROW(InvalidValue, NOTHING, cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 129));
    ROW(InvalidDevice, NOTHING, cudaDeviceEnablePeerAccess(0, 0));
    ROW(InvalidValue, NOTHING, cudaDeviceEnablePeerAccess(1, 1));
    ROW(PeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0),
        cudaDeviceEnablePeerAccess(1, 0));
    ROW(PeerAccessNotEnabled, NOTHING, cudaDeviceDisablePeerAccess(1));
    ROW(InvalidDevice, NOTHING, cudaMemcpyPeer(memory, 2, memory, 0, 4));
}

static void streams_and_launches(void **state)
{
    float time;
    ROW(InvalidResourceHandle, NOTHING, try_append(foreign, memory, 1));
    ROW(InvalidResourceHandle, NOTHING, cudaEventRecord(event, foreign));
    ROW(InvalidResourceHandle,
        cudaEventRecord(event, stream) || cudaEventRecord(foreign_event, foreign),
        cudaEventElapsedTime(&time, event, foreign_event));
    ROW(InvalidResourceHandle, cudaDeviceReset(), cudaStreamQuery(stream));
    ROW(InvalidResourceHandle, cudaDeviceReset(), cudaEventQuery(event));
    ROW(InvalidResourceHandle, NOTHING, cudaStreamDestroy(cudaStreamPerThread));
    ROW(InvalidValue, NOTHING, cudaEventCreateWithFlags(&event, cudaEventInterprocess));
    ROW(IllegalState, NOTHING, cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
    ROW(CooperativeLaunchTooLarge, launch_together(8, 1024), launch_together(9, 1024));
    ROW(CooperativeLaunchTooLarge, launch_together(64, 1), launch_together(65, 1));
    ROW(InvalidDeviceFunction, NOTHING, cudaFuncSetCacheConfig(pageable, cudaFuncCachePreferL1));
}

static void memory_calls(void **state)
{
    struct cudaExtent box = {8, 3, 2};
    ROW(MemoryAllocation, NOTHING, cudaMallocPitch(&pointer, &size, 1ULL << 33, 1ULL << 33));
    ROW(InvalidPitchValue, NOTHING, cudaMemcpy2D(memory, 4, pageable, 8, 8, 2, cudaMemcpyDefault));
    ROW(InvalidValue, cudaMemset2D(memory, 28, 0, 8, 3), cudaMemset2D(memory, 29, 0, 8, 3));
    ROW(InvalidValue, NOTHING, cudaMemset2D(memory, 1 << 30, 0, 8, SIZE_MAX));
    ROW(InvalidValue, NOTHING, cudaMemset3D((struct cudaPitchedPtr){memory, 8, 8, 2}, 0, box));
    ROW(InvalidValue, NOTHING, cudaMemset(pageable, 0, 4));
    ROW(InvalidValue, NOTHING, cudaMemcpy(NULL, memory, 4, cudaMemcpyDeviceToHost));
    ROW(InvalidMemcpyDirection, NOTHING, cudaMemcpy(memory, pageable, 4, 5));
    ROW(HostMemoryAlreadyRegistered, cudaHostRegister(pageable, 8, 0),
        cudaHostRegister(pageable + 7, 8, 0));
    ROW(HostMemoryNotRegistered, NOTHING, cudaHostUnregister(pageable));
    ROW(InvalidValue, cudaHostRegister(pageable, 8, 0), cudaFreeHost(pageable));
    ROW(InvalidValue, NOTHING, cudaMemPoolDestroy(pool));
    ROW(InvalidValue, NOTHING, cudaDeviceSetMemPool(1, pool));
    ROW(InvalidValue, NOTHING,
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &(uint64_t){1}));
    ROW(InvalidValue, cudaFreeAsync(memory, stream), cudaFreeAsync(memory, stream));
    ROW(InvalidValue, NOTHING, cudaFreeAsync(managed, stream));
    ROW(InvalidValue, NOTHING, cudaMemPrefetchAsync(memory, 4, on_device(0), 0, stream));
    ROW(InvalidValue, NOTHING, cudaMemPrefetchAsync(managed, 65, on_device(0), 0, stream));
    ROW(InvalidDevice, NOTHING,
        cudaMemAdvise(managed, 4, cudaMemAdviseSetAccessedBy, on_device(2)));
    ROW(InvalidValue, NOTHING, cudaStreamAttachMemAsync(NULL, managed, 0, cudaMemAttachSingle));
}

static void graphs(void **state)
{
    ROW(InvalidValue, NOTHING,
        cudaGraphAddEmptyNode(&node, graph, (cudaGraphNode_t[]){first, first}, 2));
    ROW(InvalidValue, NOTHING, cudaGraphAddDependencies(graph, &first, &second, NULL, 1));
    ROW(InvalidValue, NOTHING, cudaGraphRemoveDependencies(graph, &second, &first, NULL, 1));
    ROW(InvalidValue, cudaGraphAddDependencies(graph, &second, &first, NULL, 1), INSTANTIATE);
    ROW(InvalidValue, cudaGraphDestroyNode(first), cudaGraphDestroyNode(first));
    ROW(InvalidValue, NOTHING, cudaGraphEventWaitNodeSetEvent(first, event));
    ROW(InvalidValue, INSTANTIATE, cudaGraphNodeSetEnabled(executable, first, 0));
    ROW(InvalidValue, INSTANTIATE || cudaGraphExecDestroy(executable),
        cudaGraphLaunch(executable, NULL));
    ROW(InvalidValue,
        cudaGraphAddEventRecordNode(&node, graph, NULL, 0, event) || INSTANTIATE ||
            cudaEventDestroy(event),
        cudaGraphLaunch(executable, NULL));
    ROW(InvalidValue, NOTHING, cudaGraphAddMemFreeNode(&node, graph, NULL, 0, memory));
    ROW(NotSupported, add_allocation(), cudaGraphClone(&captured, graph));
    ROW(NotSupported, add_allocation(), cudaGraphDestroyNode(first));
    ROW(NotSupported, add_allocation() || INSTANTIATE, INSTANTIATE);
    ROW(InvalidValue, add_allocation() || INSTANTIATE || cudaGraphLaunch(executable, NULL),
        cudaGraphLaunch(executable, NULL));
}

static void captures(void **state)
{
    ROW(StreamCaptureUnsupported, NOTHING, CAPTURING(NULL));
    ROW(IllegalState, CAPTURING(stream), CAPTURING(stream));
    ROW(IllegalState, NOTHING, cudaStreamEndCapture(stream, &captured));
    ROW(StreamCaptureUnsupported, CAPTURING(stream), cudaStreamSynchronize(stream));
    ROW(StreamCaptureUnsupported, CAPTURING(stream), cudaDeviceSynchronize());
    ROW(StreamCaptureUnsupported, CAPTURING(stream), cudaMalloc(&pointer, 4));
    ROW(StreamCaptureUnsupported,
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) || cudaMalloc(&pointer, 4),
        cudaStreamAddCallback(stream, called_back, NULL, 0));
    ROW(StreamCaptureImplicit, CAPTURING(stream), try_append(NULL, memory, 1));
    ROW(StreamCaptureInvalidated, CAPTURING(stream) || !cudaStreamQuery(stream),
        try_append(stream, memory, 1));
    ROW(StreamCaptureInvalidated, CAPTURING(stream) || !cudaStreamQuery(stream),
        cudaStreamEndCapture(stream, &captured));
    ROW(StreamCaptureUnmatched, FORKED, cudaStreamEndCapture(other, &captured));
    ROW(StreamCaptureUnjoined, FORKED || try_append(other, memory, 1),
        cudaStreamEndCapture(stream, &captured));
    ROW(CapturedEvent, FORKED, cudaEventQuery(event));
    ROW(StreamCaptureMerge, CAPTURING(other) || CAPTURING(stream) || cudaEventRecord(event, stream),
        cudaStreamWaitEvent(other, event, 0));
    ROW(StreamCaptureIsolation,
        cudaEventRecord(event, other) || cudaEventSynchronize(event) || CAPTURING(stream),
        cudaStreamWaitEvent(stream, event, 0));
}

static void errors_have_the_texts_that_logs_show(void **state)
{
    assert_string_equal(cudaGetErrorString(cudaSuccess), "no error");
    assert_string_equal(cudaGetErrorString(cudaErrorAssert), "device-side assert triggered");
    assert_string_equal(cudaGetErrorString(cudaErrorInvalidPitchValue), "invalid pitch argument");
    assert_string_equal(cudaGetErrorString(12345), "unrecognized error code");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices),      cmocka_unit_test(streams_and_launches),
        cmocka_unit_test(memory_calls), cmocka_unit_test(graphs),
        cmocka_unit_test(captures),     cmocka_unit_test(errors_have_the_texts_that_logs_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
