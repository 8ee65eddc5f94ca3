// The driver's memory, copies and fills, and the streams that order them.
#include "core/random.h"
#include "tests/driver/rig.h"

#include <string.h>

enum { PITCH = 32, ROWS = 6, SLICES = 4, BOX = PITCH * ROWS * SLICES };

static void assert_holds(CUdeviceptr address, const uint8_t expected[BOX])
{
    uint8_t found[BOX];
    assert_ok(cuMemcpyDtoH(found, address, BOX));
    assert_memory_equal(found, expected, BOX);
}

static CUresult fill(CUdeviceptr to, size_t size, uint32_t value, size_t width, size_t height)
{
    if (height == 1)
        return size == 1   ? cuMemsetD8(to, (uint8_t)value, width)
               : size == 2 ? cuMemsetD16Async(to, (uint16_t)value, width, NULL)
                           : cuMemsetD32(to, value, width);
    return size == 1   ? cuMemsetD2D8Async(to, PITCH, (uint8_t)value, width, height, NULL)
           : size == 2 ? cuMemsetD2D16(to, PITCH, (uint16_t)value, width, height)
                       : cuMemsetD2D32Async(to, PITCH, value, width, height, NULL);
}

static void fills_match_a_model(void **state)
{
    struct random random = {1};
    uint8_t model[BOX] = {0};
    CUdeviceptr box = allocate(BOX);
    assert_ok(cuMemcpyHtoD(box, model, BOX));
    for (int i = 0; i < 200; i++) {
        size_t size = 1U << random_below(&random, 3), start = size * random_below(&random, 50);
        size_t width = random_below(&random, PITCH / size + 1), height = random_below(&random, 5);
        uint32_t value = random_below(&random, UINT32_MAX);
        assert_ok(fill(box + start, size, value, width, height));
        for (size_t j = 0; j < width * height; j++)
            memcpy(model + start + j / width * PITCH + j % width * size, &value, size);
        assert_holds(box, model);
    }
    assert_error(cuMemsetD16(box + 1, 0, 1), INVALID_VALUE);
    assert_error(cuMemsetD2D32(box, 6, 0, 1, 2), INVALID_VALUE);
    assert_error(cuMemsetD2D32(box, 4, 0, 2, 2), INVALID_VALUE);
    assert_error(cuMemsetD32(box, 0, SIZE_MAX / 4 + 2), INVALID_VALUE);
    assert_error(cuMemsetD32(box, 0, BOX / 4 + 1), INVALID_VALUE);
    assert_string_equal(heard.finding.kernel, "cuMemsetD32");
}

// A start and a size that fit in `limit`, and another start for the same size.
static void draw(struct random *random, uint32_t limit, size_t *from, size_t *to, size_t *size)
{
    uint32_t slack = random_below(random, limit);
    *size = limit - slack;
    *from = random_below(random, slack + 1);
    *to = random_below(random, slack + 1);
}

static void boxes_match_a_model(void **state)
{
    struct random random = {2};
    uint8_t source[BOX], model[BOX] = {0};
    for (size_t i = 0; i < BOX; i++)
        source[i] = (uint8_t)random_below(&random, 256);
    CUdeviceptr box = allocate(BOX), twin = allocate(BOX);
    assert_ok(cuMemcpyHtoD(box, model, BOX));
    assert_ok(cuMemcpy(twin, (uintptr_t)source, BOX));
    for (int i = 0; i < 120; i++) {
        static const CUmemorytype types[] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE,
                                             CU_MEMORYTYPE_UNIFIED};
        CUDA_MEMCPY3D c = {.srcMemoryType = types[i % 3],
                           .srcHost = source,
                           .srcDevice = twin,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = box};
        c.srcPitch = c.dstPitch = PITCH;
        c.srcHeight = c.dstHeight = ROWS;
        draw(&random, PITCH, &c.srcXInBytes, &c.dstXInBytes, &c.WidthInBytes);
        draw(&random, ROWS, &c.srcY, &c.dstY, &c.Height);
        draw(&random, SLICES, &c.srcZ, &c.dstZ, &c.Depth);
        assert_ok(i % 2 ? cuMemcpy3D(&c) : cuMemcpy3DAsync(&c, NULL));
        for (size_t z = 0; z < c.Depth; z++)
            for (size_t y = 0; y < c.Height; y++)
                memcpy(model + ((c.dstZ + z) * ROWS + c.dstY + y) * PITCH + c.dstXInBytes,
                       source + ((c.srcZ + z) * ROWS + c.srcY + y) * PITCH + c.srcXInBytes,
                       c.WidthInBytes);
        assert_holds(box, model);
    }
    assert_clean();
}

static void rows_keep_their_pitch(void **state)
{
    CUdeviceptr rows;
    size_t pitch;
    char found[5] = "";
    assert_error(cuMemAllocPitch(&rows, &pitch, 3, 3, 3), INVALID_VALUE);
    assert_ok(cuMemAllocPitch(&rows, &pitch, 3, 3, 4));
    CUDA_MEMCPY2D in = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                        .srcHost = "abcdefghi",
                        .srcPitch = 3,
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                        .dstDevice = rows,
                        .dstPitch = pitch,
                        .WidthInBytes = 3,
                        .Height = 3};
    CUDA_MEMCPY2D out = {1,
                         1,
                         CU_MEMORYTYPE_DEVICE,
                         .srcDevice = rows,
                         .srcPitch = pitch,
                         .dstMemoryType = CU_MEMORYTYPE_HOST,
                         .dstHost = found,
                         .dstPitch = 2,
                         .WidthInBytes = 2,
                         .Height = 2};
    assert_ok(cuMemcpy2DAsync(&in, NULL));
    assert_ok(cuMemcpy2DUnaligned(&out));
    assert_string_equal(found, "efhi");
    in.srcPitch = 0;
    assert_error(cuMemcpy2D(&in), INVALID_VALUE);
    out.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    assert_error(cuMemcpy2D(&out), NOT_SUPPORTED);
    assert_contains(heard.refusal, "array");
}

static void pointers_describe_themselves(void **state)
{
    static char own[64];
    CUdeviceptr plain = allocate(40), managed, start;
    void *pinned;
    size_t size;
    assert_error(cuMemAlloc(&managed, 0), INVALID_VALUE);
    assert_ok(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
    assert_ok(cuMemAllocHost(&pinned, 16));
    assert_ok(cuMemHostRegister(own, 32, 0));
    const struct {
        CUdeviceptr start;
        size_t size;
        unsigned type;
        bool on_host;
    } rows[] = {{plain, 40, CU_MEMORYTYPE_DEVICE, false},
                {managed, 8, CU_MEMORYTYPE_DEVICE, true},
                {(uintptr_t)pinned, 16, CU_MEMORYTYPE_HOST, true},
                {(uintptr_t)own, 32, CU_MEMORYTYPE_HOST, true}};
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type, is_managed = ~0U;
    void *context, *host;
    void *results[] = {&type, &context, &host, &is_managed};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_ok(cuPointerGetAttributes(4, names, results, rows[i].start + 4));
        assert_int_equal(type, rows[i].type);
        assert_ptr_equal(context, *state);
        assert_ptr_equal(host, rows[i].on_host ? rows[i].start + 4 : 0);
        assert_int_equal(is_managed, rows[i].start == managed);
        assert_ok(cuMemGetAddressRange(&start, &size, rows[i].start + 4));
        assert_true(start == rows[i].start && size == rows[i].size);
    }
    assert_ok(cuMemHostUnregister(own));
    assert_error(cuMemHostUnregister(own), HOST_MEMORY_NOT_REGISTERED);
    assert_error(cuPointerGetAttribute(&type, names[0], (uintptr_t)own), INVALID_VALUE);
    assert_ok(cuPointerGetAttributes(4, names, results, (uintptr_t)own));
    assert_true(!type && !context && !host);
    assert_ok(cuMemFree(plain));
    assert_error(cuMemGetAddressRange(&start, &size, plain), NOT_FOUND);
    assert_clean();
}

static void double_it(void *word)
{
    *(unsigned *)word *= 2;
}

static void add_one(CUstream stream, CUresult status, void *word)
{
    *(unsigned *)word += stream && status == CUDA_SUCCESS;
}

static void events_order_streams_and_host_functions(void **state)
{
    CUstream first, second;
    CUevent stored;
    unsigned *host;
    CUdeviceptr word;
    assert_ok(cuMemAllocHost((void **)&host, sizeof *host));
    assert_ok(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    assert_ok(cuStreamCreateWithPriority(&first, CU_STREAM_NON_BLOCKING, -1));
    assert_ok(cuEventCreate(&stored, CU_EVENT_DISABLE_TIMING));
    assert_ok(cuMemAllocAsync(&word, 4, first));
    assert_ok(launch_store(load_store(), word, 10, first));
    assert_ok(cuEventRecord(stored, first));
    assert_ok(cuStreamWaitEvent(second, stored, 0));
    assert_ok(cuMemcpyDtoHAsync(host, word, 4, second));
    assert_ok(cuMemFreeAsync(word, second));
    assert_ok(cuLaunchHostFunc(second, double_it, host));
    assert_ok(cuStreamAddCallback(second, add_one, host, 0));
    assert_ok(cuStreamSynchronize(second));
    assert_int_equal(*host, 21);
    assert_ok(cuEventQuery(stored));
    assert_error(cuEventElapsedTime(&(float){0}, stored, stored), INVALID_HANDLE);
    assert_ok(cuEventDestroy(stored));
    assert_ok(cuStreamDestroy(first));
    assert_error(cuStreamDestroy(first), INVALID_HANDLE);
    assert_clean();
}

static void captured_work_runs_at_each_launch(void **state)
{
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    CUdeviceptr word = allocate(4);
    assert_ok(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    assert_ok(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(cuMemsetD16Async(word, 0x1234, 2, stream));
    assert_ok(cuStreamEndCapture(stream, &graph));
    assert_ok(cuGraphInstantiate(&executable, graph, 0));
    assert_ok(cuGraphDestroy(graph));
    for (int i = 0; i < 2; i++) {
        assert_ok(cuMemsetD32(word, 0, 1));
        assert_ok(cuGraphLaunch(executable, stream));
        assert_int_equal(read_word(word), 0x12341234);
    }
    assert_ok(cuGraphExecDestroy(executable));
}

static void stream_zero_can_be_the_threads_own(void **state)
{
    CUresult (*get_id)(CUstream, unsigned long long *);
    unsigned long long legacy, own, found;
    assert_ok(cuGetProcAddress("cuStreamGetId", (void **)&get_id, 12000,
                               CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    assert_ok(cuStreamGetId(NULL, &legacy));
    assert_ok(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
    assert_ok(get_id(NULL, &found));
    assert_true(found == own && own != legacy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        context_test(fills_match_a_model),
        context_test(boxes_match_a_model),
        context_test(rows_keep_their_pitch),
        context_test(pointers_describe_themselves),
        context_test(events_order_streams_and_host_functions),
        context_test(captured_work_runs_at_each_launch),
        context_test(stream_zero_can_be_the_threads_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
