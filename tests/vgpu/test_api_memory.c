#include "tests/vgpu/api.h"

#include "core/random.h"

#include <string.h>

enum { WIDTH = 9, HEIGHT = 5, DEPTH = 4 };

static struct cudaPos place_for(struct random *random, struct cudaExtent extent)
{
    return (struct cudaPos){random_below(random, WIDTH - extent.width + 1),
                            random_below(random, HEIGHT - extent.height + 1),
                            random_below(random, DEPTH - extent.depth + 1)};
}

static void copies_and_fills_of_boxes_agree_with_a_model(void **state)
{
    begin(0);
    struct random random = {1};
    uint8_t model[DEPTH][HEIGHT][WIDTH] = {0}, host[DEPTH][HEIGHT][WIDTH];
    struct cudaExtent whole = {WIDTH, HEIGHT, DEPTH};
    struct cudaPitchedPtr memory, plain = {host, WIDTH, WIDTH, HEIGHT};
    assert_success(cudaMalloc3D(&memory, whole));
    assert_int_equal(memory.pitch, 512);
    for (int round = 0; round < 200; round++) {
        struct cudaExtent extent = {1 + random_below(&random, WIDTH),
                                    1 + random_below(&random, HEIGHT),
                                    1 + random_below(&random, DEPTH)};
        bool fills = round % 3 == 0, flat = extent.depth == 1;
        struct cudaPos from = place_for(&random, extent), to = place_for(&random, extent);
        struct cudaPitchedPtr corner = memory;
        corner.ptr = (uint8_t *)memory.ptr + (to.z * HEIGHT + to.y) * memory.pitch + to.x;
        for (size_t i = 0; i < sizeof host; i++)
            ((uint8_t *)host)[i] = fills ? round : random_below(&random, 256);
        if (fills)
            assert_success(
                flat ? cudaMemset2D(corner.ptr, corner.pitch, round, extent.width, extent.height)
                     : cudaMemset3DAsync(corner, round, extent, NULL));
        else
            assert_success(
                flat
                    ? cudaMemcpy2DAsync(corner.ptr, corner.pitch, &host[from.z][from.y][from.x],
                                        WIDTH, extent.width, extent.height, cudaMemcpyDefault, NULL)
                    : cudaMemcpy3DAsync(&(struct cudaMemcpy3DParms){NULL, from, plain, NULL, to,
                                                                    memory, extent,
                                                                    cudaMemcpyHostToDevice},
                                        NULL));
        for (size_t z = 0; z < extent.depth; z++)
            for (size_t y = 0; y < extent.height; y++)
                memcpy(&model[to.z + z][to.y + y][to.x], &host[from.z + z][from.y + y][from.x],
                       extent.width);
        memset(host, 0, sizeof host);
        assert_success(cudaMemcpy3D(&(struct cudaMemcpy3DParms){
            .srcPtr = memory, .dstPtr = plain, .extent = whole, .kind = cudaMemcpyDeviceToHost}));
        assert_memory_equal(host, model, sizeof model);
    }
    assert_clean();
}

static void a_copy_within_the_host_is_over_when_the_call_returns(void **state)
{
    begin(0);
    int *pinned;
    assert_success(cudaMallocHost((void **)&pinned, 8));
    pinned[0] = 5;
    assert_success(cudaMemcpyAsync(pinned + 1, pinned, 4, cudaMemcpyDefault, NULL));
    assert_int_equal(pinned[1], 5);
}

static uint64_t account(cudaMemPool_t pool, enum cudaMemPoolAttr attribute)
{
    uint64_t value;
    assert_success(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void a_pool_keeps_accounts_and_waits_for_room(void **state)
{
    begin(0);
    cudaMemPool_t pool;
    int *number, *result = new_number();
    assert_success(cudaMemPoolCreate(
        &pool, &(struct cudaMemPoolProps){.allocType = cudaMemAllocationTypePinned,
                                          .location = on_device(0),
                                          .maxSize = 100}));
    assert_success(cudaDeviceSetMemPool(0, pool));
    for (int digit = 1; digit <= 3; digit++) {
        assert_success(cudaMallocAsync((void **)&number, 60, NULL));
        assert_success(cudaMemsetAsync(number, 0, 4, NULL));
        append(NULL, number, digit);
        assert_success(cudaMemcpyAsync(result, number, 4, cudaMemcpyDefault, NULL));
        assert_success(cudaFreeAsync(number, NULL));
    }
    assert_int_equal(value_of(result), 3);
    assert_int_equal(account(pool, cudaMemPoolAttrUsedMemCurrent), 0);
    assert_int_equal(account(pool, cudaMemPoolAttrUsedMemHigh), 60);
    assert_clean();
    assert_success(cudaMallocFromPoolAsync((void **)&number, 60, pool, NULL));
    assert_int_equal(cudaMallocAsync((void **)&result, 60, NULL), cudaErrorMemoryAllocation);
    assert_success(cudaMemPoolDestroy(pool));
    assert_success(cudaFree(number));
    assert_success(cudaMallocAsync((void **)&number, 200, NULL));
}

static void work_that_comes_after_a_free_in_its_stream_is_a_finding(void **state)
{
    for (int by_kernel = 0; by_kernel < 2; by_kernel++) {
        begin(0);
        int *number;
        assert_success(cudaMallocAsync((void **)&number, 4, NULL));
        assert_success(cudaFreeAsync(number, NULL));
        assert_success(by_kernel ? try_append(NULL, number, 1)
                                 : cudaMemsetAsync(number, 0, 4, NULL));
        assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
        assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
    }
}

static void kernels_reach_host_memory_while_it_is_registered(void **state)
{
    static const struct {
        int index;
        bool unregistered;
        cudaError_t expected;
    } rows[] = {{1, false, cudaSuccess},
                {2, false, cudaErrorIllegalAddress},
                {1, true, cudaErrorIllegalAddress}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        begin(0);
        int numbers[3] = {0, 4, 0}, *mapped;
        assert_success(cudaHostRegister(numbers, 2 * sizeof *numbers, cudaHostRegisterMapped));
        assert_success(cudaHostGetDevicePointer((void **)&mapped, numbers, 0));
        if (rows[i].unregistered)
            assert_success(cudaHostUnregister(numbers));
        append(NULL, mapped + rows[i].index, 2);
        assert_int_equal(cudaDeviceSynchronize(), rows[i].expected);
        assert_int_equal(numbers[1], rows[i].expected ? 4 : 42);
    }
}

static void advice_is_told_back_where_it_holds_for_every_page(void **state)
{
    static const struct {
        enum cudaMemRangeAttribute attribute;
        int first_page, both_pages;
    } rows[] = {{cudaMemRangeAttributeReadMostly, 1, 0},
                {cudaMemRangeAttributePreferredLocation, cudaCpuDeviceId, cudaInvalidDeviceId},
                {cudaMemRangeAttributeAccessedBy, 1, cudaInvalidDeviceId},
                {cudaMemRangeAttributeLastPrefetchLocation, 0, 0}};
    begin(0);
    void *memory = rig_managed(8192);
    assert_success(cudaMemAdvise(memory, 1, cudaMemAdviseSetReadMostly, on_device(0)));
    assert_success(cudaMemAdvise(memory, 1, cudaMemAdviseSetPreferredLocation,
                                 (struct cudaMemLocation){cudaMemLocationTypeHost}));
    assert_success(cudaMemAdvise(memory, 4096, cudaMemAdviseSetAccessedBy, on_device(1)));
    assert_success(cudaMemPrefetchAsync(memory, 4097, on_device(0), 0, NULL));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int value;
        assert_success(cudaMemRangeGetAttribute(&value, 4, rows[i].attribute, memory, 4096));
        assert_int_equal(value, rows[i].first_page);
        assert_success(cudaMemRangeGetAttribute(&value, 4, rows[i].attribute, memory, 8192));
        assert_int_equal(value, rows[i].both_pages);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_fills_of_boxes_agree_with_a_model),
        cmocka_unit_test(a_copy_within_the_host_is_over_when_the_call_returns),
        cmocka_unit_test(a_pool_keeps_accounts_and_waits_for_room),
        cmocka_unit_test(work_that_comes_after_a_free_in_its_stream_is_a_finding),
        cmocka_unit_test(kernels_reach_host_memory_while_it_is_registered),
        cmocka_unit_test(advice_is_told_back_where_it_holds_for_every_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
