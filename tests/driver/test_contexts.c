// Starting the driver; devices, contexts, and how they meet the runtime. There are two devices.
#include "tests/driver/rig.h"

#include <pthread.h>

static CUcontext current(void)
{
    CUcontext context;
    assert_ok(cuCtxGetCurrent(&context));
    return context;
}

static int runtime_device(void)
{
    int device;
    assert_ok(cudaGetDevice(&device));
    return device;
}

static bool is_active(CUdevice device)
{
    unsigned flags;
    int active;
    assert_ok(cuDevicePrimaryCtxGetState(device, &flags, &active));
    return active;
}

static bool is_allocated(CUdeviceptr address)
{
    unsigned type;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
}

// This must come first.
static void little_works_before_init_or_without_a_context(void **state)
{
    int value;
    CUdeviceptr address;
    const char *text;
    assert_error(cuDeviceGetCount(&value), NOT_INITIALIZED);
    assert_error(cuInit(1), INVALID_VALUE);
    assert_error(cuMemAlloc(&address, 4), NOT_INITIALIZED);
    assert_ok(cuDriverGetVersion(&value));
    assert_true(value >= 13000);
    assert_ok(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
    assert_string_equal(text, "CUDA_ERROR_INVALID_CONTEXT");
    assert_ok(cuGetErrorString(CUDA_ERROR_ILLEGAL_ADDRESS, &text));
    assert_string_equal(text, "an illegal memory access was encountered");
    assert_error(cuGetErrorString(9, &text), INVALID_VALUE);
    assert_null(text);

    assert_ok(cuInit(0));
    assert_null(current());
    assert_error(cuMemAlloc(&address, 4), INVALID_CONTEXT);
    assert_error(cuStreamSynchronize(NULL), INVALID_CONTEXT);
    assert_error(cuCtxPopCurrent(NULL), INVALID_CONTEXT);
}

static void devices_are_the_runtimes(void **state)
{
    struct cudaDeviceProp all;
    int value;
    char name[7];
    CUuuid uuid;
    size_t size;
    assert_ok(cudaGetDeviceProperties(&all, 1));
    assert_ok(cuDeviceGetCount(&value));
    assert_int_equal(value, 2);
    assert_error(cuDeviceGet(&value, 2), INVALID_DEVICE);
    assert_ok(cuDeviceGetName(name, sizeof name, 1));
    assert_string_equal(name, "Quench");
    assert_ok(cuDeviceGetUuid(&uuid, 1));
    assert_memory_equal(&uuid, &all.uuid, sizeof uuid);
    assert_ok(cuDeviceTotalMem(&size, 1));
    assert_int_equal(size, all.totalGlobalMem);
    assert_ok(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 1));
    assert_int_equal(value, all.pciBusID);
    assert_error(cuDeviceGetAttribute(&value, 0, 1), INVALID_VALUE);
}

static void a_primary_context_counts_its_users(void **state)
{
    CUcontext first, second;
    assert_false(is_active(1));
    assert_error(cuDevicePrimaryCtxRelease(1), INVALID_CONTEXT);
    assert_ok(cuDevicePrimaryCtxRetain(&first, 1));
    assert_ok(cuDevicePrimaryCtxRetain(&second, 1));
    assert_ptr_equal(first, second);
    assert_null(current());
    assert_ok(cuCtxSetCurrent(first));
    CUdeviceptr memory = allocate(4);
    assert_error(cuCtxDestroy(first), INVALID_CONTEXT);
    assert_ok(cuDevicePrimaryCtxRelease(1));
    assert_true(is_allocated(memory));
    assert_ok(cuDevicePrimaryCtxRelease(1));
    assert_false(is_allocated(memory) || is_active(1));
    assert_error(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    assert_ok(cuCtxSetCurrent(NULL));
}

static void the_stack_chooses_the_device(void **state)
{
    CUcontext bottom = create_context(0), top = create_context(1), popped;
    assert_int_equal(runtime_device(), 1);
    assert_ok(cuCtxPopCurrent(&popped));
    assert_ptr_equal(popped, top);
    assert_int_equal(runtime_device(), 0);
    assert_ok(cuCtxPushCurrent(top));
    assert_ok(cuCtxPushCurrent(bottom));
    assert_ok(cuCtxDestroy(top));
    assert_error(cuCtxPushCurrent(top), INVALID_CONTEXT);
    assert_ok(cuCtxDestroy(bottom));
    assert_ptr_equal(current(), top);
    assert_error(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    assert_ok(cuCtxPopCurrent(NULL));
    assert_ok(cuCtxPopCurrent(NULL));
    assert_null(current());
    assert_error(cuCtxCreate_v2(&top, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0), INVALID_VALUE);
    assert_error(cuCtxCreate_v2(&top, 0, 2), INVALID_DEVICE);
}

static void *use_runtime(void *found)
{
    CUcontext *contexts = found;
    cuCtxGetCurrent(&contexts[0]);
    cudaFree(NULL);
    cuCtxGetCurrent(&contexts[1]);
    cudaSetDevice(1);
    cuCtxGetCurrent(&contexts[2]);
    return NULL;
}

static void the_runtime_makes_a_primary_context_current(void **state)
{
    CUcontext found[3], primary;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, use_runtime, found), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_null(found[0]);
    for (CUdevice device = 0; device < 2; device++) {
        assert_ok(cuDevicePrimaryCtxRetain(&primary, device));
        assert_ptr_equal(found[device + 1], primary);
        assert_ok(cuDevicePrimaryCtxRelease(device));
        assert_true(is_active(device));
    }
    assert_ok(cudaFree(NULL));
    assert_ptr_equal(current(), *state);
}

static void the_runtimes_last_error_is_its_own(void **state)
{
    assert_error(cuMemFree(1), INVALID_VALUE);
    assert_ok(cudaGetLastError());
    assert_int_equal(cudaSetDevice(5), cudaErrorInvalidDevice);
    assert_error(cuMemFree(1), INVALID_VALUE);
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidDevice);
}

static void a_context_takes_only_its_own_with_it(void **state)
{
    CUdeviceptr kept = allocate(4);
    CUcontext brief = create_context(0), owner;
    CUdeviceptr lost = allocate(4);
    CUfunction store = load_store();
    CUstream stream;
    assert_ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_ok(cuStreamGetCtx(stream, &owner));
    assert_ptr_equal(owner, brief);
    assert_ok(cudaFree((void *)allocate(4)));
    assert_ok(launch_store(store, kept, 5, stream));
    assert_ok(cuCtxDestroy(brief));

    assert_int_equal(read_word(kept), 5);
    assert_false(is_allocated(lost));
    assert_error(cuStreamQuery(stream), INVALID_HANDLE);
    assert_error(launch_store(store, kept, 5, NULL), INVALID_HANDLE);
    assert_clean();
}

static void a_fault_sticks_until_the_context_ends(void **state)
{
    CUcontext doomed = create_context(1);
    CUdeviceptr word = allocate(4);
    assert_ok(launch_store(load_store(), word + 4, 1, NULL));
    assert_error(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    assert_int_equal(heard.finding.kind, KIND_OUT_OF_BOUNDS);
    assert_error(cuMemAlloc(&word, 4), ILLEGAL_ADDRESS);
    assert_ok(cuCtxDestroy(doomed));
    CUcontext fresh = create_context(1);
    assert_ok(cuCtxSynchronize());
    assert_ok(cuCtxDestroy(fresh));
}

static void a_kernel_needs_access_to_a_peer(void **state)
{
    CUdeviceptr theirs = allocate(4);
    CUcontext own = create_context(1);
    CUfunction store = load_store();
    assert_error(cuCtxDisablePeerAccess(*state), PEER_ACCESS_NOT_ENABLED);
    assert_ok(cuCtxEnablePeerAccess(*state, 0));
    assert_error(cuCtxEnablePeerAccess(*state, 0), PEER_ACCESS_ALREADY_ENABLED);
    assert_ok(launch_store(store, theirs, 8, NULL));
    assert_int_equal(read_word(theirs), 8);
    assert_ok(cuCtxDisablePeerAccess(*state));
    assert_ok(launch_store(store, theirs, 9, NULL));
    assert_error(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    assert_ok(cuCtxDestroy(own));
}

static void a_modules_variable_stays_on_its_device(void **state)
{
    CUmodule module;
    CUdeviceptr offset;
    assert_ok(cuModuleLoad(&module, FATBIN));
    assert_ok(cuModuleGetGlobal(&offset, NULL, module, "offset"));
    CUcontext other = create_context(1);
    CUdeviceptr word = allocate(4);
    assert_ok(cuMemsetD32(word, 6, 1));
    assert_ok(cuMemcpyPeer(offset, *state, word, other, 4));
    assert_int_equal(read_word(offset), 6);
    assert_ok(cuCtxDestroy(other));
    assert_int_equal(read_word(offset), 6);
    assert_error(cuMemcpyPeer(offset, *state, offset, other, 4), INVALID_CONTEXT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(little_works_before_init_or_without_a_context),
        cmocka_unit_test(devices_are_the_runtimes),
        cmocka_unit_test(a_primary_context_counts_its_users),
        cmocka_unit_test(the_stack_chooses_the_device),
        context_test(the_runtime_makes_a_primary_context_current),
        context_test(the_runtimes_last_error_is_its_own),
        context_test(a_context_takes_only_its_own_with_it),
        context_test(a_fault_sticks_until_the_context_ends),
        context_test(a_kernel_needs_access_to_a_peer),
        context_test(a_modules_variable_stays_on_its_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
