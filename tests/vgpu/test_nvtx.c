// NVTX's memory annotations, through NVIDIA's own headers.
#include "tests/vgpu/pieces.h"

#include <nvtx3/nvToolsExtMemCudaRt.h>

#define HEAD(type) NVTX_EXT_COMPATID_MEM, sizeof(type)
#define ONE(item) 1, sizeof(item), &(item)

static nvtxMemHeapHandle_t add_heap(void *start, size_t size, uint32_t usage)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    return nvtxMemHeapRegister(NULL, &(nvtxMemHeapDesc_t){HEAD(nvtxMemHeapDesc_t),
                                                          0,
                                                          usage,
                                                          NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                          sizeof range,
                                                          &range,
                                                          0,
                                                          NVTX_MESSAGE_TYPE_ASCII,
                                                          {"arena"}});
}

static void name(void *start, uint32_t type, nvtxMessageValue_t text)
{
    nvtxMemRegionNameDesc_t item = {NVTX_MEM_REGION_REF_TYPE_POINTER, type, {start}, text, 0, 0};
    nvtxMemRegionsName(
        NULL, &(nvtxMemRegionsNameBatch_t){HEAD(nvtxMemRegionsNameBatch_t), 0, ONE(item), 0});
}

static nvtxMemRegionHandle_t add_region(nvtxMemHeapHandle_t heap, void *start, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    nvtxMemRegionHandle_t handle = NULL;
    nvtxMemRegionsRegister(NULL, &(nvtxMemRegionsRegisterBatch_t){
                                     HEAD(nvtxMemRegionsRegisterBatch_t),
                                     NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, ONE(range), &handle});
    name(start, NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "hits"});
    return handle;
}

static void resize(void *start, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    nvtxMemRegionsResize(NULL,
                         &(nvtxMemRegionsResizeBatch_t){HEAD(nvtxMemRegionsResizeBatch_t),
                                                        NVTX_MEM_TYPE_VIRTUAL_ADDRESS, ONE(range)});
}

static void drop_region(nvtxMemRegionHandle_t handle)
{
    nvtxMemRegionRef_t reference = {.handle = handle};
    nvtxMemRegionsUnregister(
        NULL, &(nvtxMemRegionsUnregisterBatch_t){HEAD(nvtxMemRegionsUnregisterBatch_t),
                                                 NVTX_MEM_REGION_REF_TYPE_HANDLE, ONE(reference)});
}

static void permit(void *start, uint32_t flags)
{
    nvtxMemPermissionsAssignRegionDesc_t item = {flags, NVTX_MEM_REGION_REF_TYPE_POINTER, {start}};
    nvtxMemPermissionsAssign(NULL, &(nvtxMemPermissionsAssignBatch_t){
                                       HEAD(nvtxMemPermissionsAssignBatch_t), 0,
                                       nvtxMemCudaGetProcessWidePermissions(NULL), ONE(item), 0});
}

static void mark(void *start, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, start};
    nvtxMemMarkInitializedBatch_t batch = {HEAD(batch), NVTX_MEM_TYPE_VIRTUAL_ADDRESS, ONE(range)};
    nvtxMemCudaMarkInitialized(NULL, NULL, 0, &batch);
}

static struct {
    char *pool, *hits;
    nvtxMemHeapHandle_t heap;
    nvtxMemRegionHandle_t region;
} scene;

// A region of ten cells, with a kernel queued that fills it.
static void begin(uint32_t usage)
{
    scene.pool = begin_with_pool();
    scene.hits = scene.pool + 16;
    scene.heap = add_heap(scene.pool, POOL_SIZE / 2, usage);
    scene.region = add_region(scene.heap, scene.hits, 40);
    store(scene.hits, 0, 10);
}

static void a_suballocator_opens_its_regions_alone(void **state)
{
    begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    store(scene.pool + POOL_SIZE / 2, 0, 1);
    assert_clean();
    add_region(scene.heap, scene.pool + POOL_SIZE / 2 - 4, 8);
    assert_found(KIND_OUT_OF_BOUNDS, "across the end of the piece \"arena\"");
    store(scene.hits, 0, 11);
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the piece \"hits\"");

    char *pool = begin_with_pool();
    add_heap(pool, POOL_SIZE, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    store(pool, 1, 1);
    assert_found(KIND_OUT_OF_BOUNDS, "(4096 bytes), but in no piece of it");
}

static void a_layout_and_an_unregistered_heap_are_open(void **state)
{
    begin(NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT);
    store(scene.hits, 0, 11);
    assert_clean();
    begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    nvtxMemHeapUnregister(NULL, scene.heap);
    store(scene.hits, 0, 11);
    assert_clean();
}

static void a_region_is_resized(void **state)
{
    begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    resize(scene.hits, 44);
    store(scene.hits, 10, 1);
    resize(scene.hits, 8);
    assert_int_equal(fetch(scene.hits, 1), 101);
    assert_clean();
    store(scene.hits, 2, 1);
    assert_found(KIND_OUT_OF_BOUNDS, "the piece \"hits\" of allocation 1 (8 bytes)");
}

static void a_region_ends(void **state)
{
    for (int resets = 0; resets < 2; resets++) {
        begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
        if (resets)
            nvtxMemHeapReset(NULL, scene.heap);
        else
            drop_region(scene.region);
        assert_clean();
        store(scene.hits, 1, 1);
        assert_found(KIND_USE_AFTER_FREE, "4 bytes into the released piece \"hits\"");
    }
}

static void a_new_region_is_unset_until_it_is_marked(void **state)
{
    for (int marks = 1; marks >= 0; marks--) {
        begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
        drop_region(scene.region);
        add_region(scene.heap, scene.hits, 40);
        if (marks)
            mark(scene.hits, 40);
        LAUNCH(twice, 1, 1, &scene.hits);
        if (marks)
            assert_clean();
    }
    assert_found(KIND_UNINITIALIZED, "0 bytes into the piece \"hits\"");

    // Nothing at all has written this one.
    scene.pool = begin_with_pool();
    mark(scene.pool, 4);
    LAUNCH(twice, 1, 1, &scene.pool);
    assert_clean();
}

static void an_allocation_takes_a_name(void **state)
{
    char *pool = begin_with_pool();
    name(pool, NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){.unicode = L"tracks"});
    store(pool, POOL_SIZE / 4, 1);
    assert_found(KIND_OUT_OF_BOUNDS, "past the end of allocation 1, \"tracks\"");
    cudaDeviceReset();
    assert_contains(heard.note.message, "(4096 bytes, \"tracks\") had not been freed");
}

static void access_as(uint32_t flag, void *cell)
{
    if (flag == NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ)
        LAUNCH(get, 1, 1, &cell, &(long){0}, &(void *){rig_managed(sizeof(int))});
    else if (flag == NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE)
        store(cell, 0, 1);
    else
        LAUNCH(count, 1, 1, &cell);
}

static void permissions_hold_from_the_next_launch(void **state)
{
    for (uint32_t flag = 1; flag <= NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC; flag *= 2) {
        begin(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
        void *whose = flag == 1 ? scene.pool : scene.hits;
        permit(whose, flag);
        access_as(flag, scene.hits);
        permit(whose, NVTX_MEM_PERMISSIONS_REGION_FLAGS_NONE);
        permit(whose, NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET);
        access_as(flag, scene.hits);
        assert_clean();
        permit(whose, 7 ^ flag);
        access_as(flag, scene.hits);
        permit(whose, 7);
        assert_found(KIND_ILLEGAL_ADDRESS, "the permissions of the piece \"hits\"");
    }
}

static void the_rest_is_refused_by_name(void **state)
{
    begin_with_pool();
    nvtxMemPermissionsCreate(NULL, 0);
    assert_string_equal(heard.refusal, "nvtxMemPermissionsCreate is not supported");
    nvtxMemPermissionsUnbind(NULL, NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM);
    assert_string_equal(heard.refusal, "nvtxMemPermissionsUnbind is not supported");
    nvtxMemCudaSetPeerAccess(NULL, NULL, 0, 0);
    assert_string_equal(heard.refusal, "nvtxMemCudaSetPeerAccess is not supported");
    nvtxMemHeapRegister(NULL, &(nvtxMemHeapDesc_t){.type = NVTX_MEM_TYPE_CUDA_ARRAY});
    assert_contains(heard.refusal, "anything but virtual addresses");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suballocator_opens_its_regions_alone),
        cmocka_unit_test(a_layout_and_an_unregistered_heap_are_open),
        cmocka_unit_test(a_region_is_resized),
        cmocka_unit_test(a_region_ends),
        cmocka_unit_test(a_new_region_is_unset_until_it_is_marked),
        cmocka_unit_test(an_allocation_takes_a_name),
        cmocka_unit_test(permissions_hold_from_the_next_launch),
        cmocka_unit_test(the_rest_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
