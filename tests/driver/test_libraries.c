// One device behind four libraries, however a program comes by them.
#include "core/file.h"
#include "core/text.h"
#include "tests/driver/rig.h"
#include "tests/support/program.h"
#include "vgpu/cuda12/properties.h"
#include "vgpu/nvml/nvml.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define PROBE (BUILD_FOLDER "/tests/bin/probe")

// A runtime's function by its soname, which is also its symbol version.
static void *runtime_function(const char *soname, const char *name)
{
    void *library = dlopen(soname, RTLD_NOW);
    assert_non_null(library);
    void *function = dlvsym(library, name, soname);
    assert_non_null(function);
    assert_ptr_equal(function, dlsym(library, name));
    return function;
}

#define CALL(version, name, types, ...) \
    ((cudaError_t(*) types)runtime_function("libcudart.so." #version, #name))(__VA_ARGS__)

static void the_runtimes_share_memory_and_errors(void **state)
{
    void *memory;
    int version;
    assert_ok(CALL(12, cudaMalloc, (void **, size_t), &memory, 4));
    assert_ok(CALL(13, cudaMemset, (void *, int, size_t), memory, 1, 4));
    assert_int_equal(read_word((uintptr_t)memory), 0x01010101);
    assert_int_equal(CALL(12, cudaSetDevice, (int), -1), cudaErrorInvalidDevice);
    assert_int_equal(CALL(13, cudaGetLastError, (void)), cudaErrorInvalidDevice);
    assert_ok(CALL(12, cudaThreadSynchronize, (void)));
    assert_null(dlvsym(RTLD_DEFAULT, "cudaThreadSynchronize", "libcudart.so.13"));
    assert_ok(CALL(12, cudaRuntimeGetVersion, (int *), &version));
    assert_int_equal(version / 1000, 12);
    assert_ok(CALL(13, cudaRuntimeGetVersion, (int *), &version));
    assert_int_equal(version / 1000, 13);
}

static void each_version_has_its_own_structures(void **state)
{
    // Offsets from the two toolkits' headers, in ints.
    enum { CLOCK_12 = 87, MAJOR_12 = 90, MAJOR_13 = 90, WHOLE_12 = 258, WHOLE_13 = 252 };
    enum { MULTIPROCESSORS_12 = 97, MULTIPROCESSORS_13 = 96 };
    _Alignas(size_t) int old[WHOLE_12], new[WHOLE_13], value;
    assert_ok(CALL(12, cudaGetDeviceProperties_v2, (void *, int), old, 0));
    assert_ok(CALL(13, cudaGetDeviceProperties, (void *, int), new, 0));
    assert_string_equal((char *)old, (char *)new);
    assert_true(old[MAJOR_12] == 9 && new[MAJOR_13] == 9);
    assert_ok(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    assert_true(old[MULTIPROCESSORS_12] == value && new[MULTIPROCESSORS_13] == value);
    assert_ok(cudaDeviceGetAttribute(&value, cudaDevAttrClockRate, 0));
    assert_int_equal(old[CLOCK_12], value);

    void *memory = rig_managed(4), *attributes[3];
    assert_ok(CALL(12, cudaPointerGetAttributes, (void *, void *), attributes, memory));
    assert_ptr_equal(attributes[2], memory);
}

static void the_table_of_properties_is_the_toolkits(void **state)
{
#if CUDART_VERSION < 13000
    typedef struct properties_12 own;
#else
    typedef struct {
        DEVICE_PROPERTIES(PROPERTY_FIELD, PROPERTY_ABSENT, PROPERTY_FIELD)
    } own;
#endif
#define SAME(type, name, size) \
    assert_int_equal(offsetof(own, name), offsetof(struct cudaDeviceProp, name));
    DEVICE_PROPERTIES(SAME, PROPERTY_ABSENT, PROPERTY_ABSENT)
    assert_int_equal(sizeof(own), sizeof(struct cudaDeviceProp));
}

static void version_12_has_its_own_parameters(void **state)
{
    void *memory = rig_managed(4096);
    int place = 0;
    assert_ok(CALL(12, cudaMemAdvise, (void *, size_t, int, int), memory, 4096,
                   cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
    assert_ok(cudaMemRangeGetAttribute(&place, sizeof place, cudaMemRangeAttributePreferredLocation,
                                       memory, 4096));
    assert_int_equal(place, cudaCpuDeviceId);
    assert_ok(CALL(12, cudaMemPrefetchAsync, (void *, size_t, int, void *), memory, 4096, 0, NULL));

    cudaGraph_t graph, captured;
    cudaGraphNode_t nodes[2], from, to;
    size_t count = 1;
    assert_ok(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    assert_ok(cudaMemsetAsync(memory, 0, 4, cudaStreamPerThread));
    const cudaGraphNode_t *last;
    enum cudaStreamCaptureStatus status;
    assert_ok(CALL(12, cudaStreamGetCaptureInfo_v2_ptsz,
                   (void *, void *, void *, void *, void *, void *), NULL, &status, NULL, &captured,
                   &last, &count));
    assert_true(status == cudaStreamCaptureStatusActive && count == 1);
    nodes[0] = *last;
    assert_ok(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    assert_ptr_equal(graph, captured);
    assert_ok(cudaGraphAddEmptyNode(&nodes[1], graph, NULL, 0));
    assert_ok(CALL(12, cudaGraphAddDependencies, (void *, void *, void *, size_t), graph, &nodes[0],
                   &nodes[1], 1));
    assert_ok(
        CALL(12, cudaGraphGetEdges, (void *, void *, void *, void *), graph, &from, &to, &count));
    assert_true(count == 1 && from == nodes[0] && to == nodes[1]);
    assert_ok(cudaGraphDestroy(graph));
    assert_clean();
}

static void a_name_and_a_version_choose_a_function(void **state)
{
    static const struct {
        const char *name;
        int version;
        bool per_thread;
        const char *symbol;
    } rows[] = {
        {"cuMemAlloc", 3010, false, "cuMemAlloc"},
        {"cuMemAlloc", 12000, true, "cuMemAlloc_v2"},
        {"cuMemcpyHtoD", 12000, false, "cuMemcpyHtoD_v2"},
        {"cuMemcpyHtoD", 12000, true, "cuMemcpyHtoD_v2_ptds"},
        {"cuLaunchKernel", 13000, true, "cuLaunchKernel_ptsz"},
        {"cuCtxCreate", 11030, false, "cuCtxCreate_v2"},
        {"cuCtxCreate", 13000, false, "cuCtxCreate_v4"},
        {"cuCtxSynchronize", 12090, false, "cuCtxSynchronize"},
        {"cuCtxSynchronize", 13000, false, "cuCtxSynchronize_v2"},
    };
    void *function;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *entry = text_format("quench_%s", rows[i].symbol);
        assert_ok(cuGetProcAddress(rows[i].name, &function, rows[i].version,
                                   rows[i].per_thread ? 2 : 0, NULL));
        assert_ptr_equal(function, dlsym(RTLD_DEFAULT, entry));
        assert_non_null(dlsym(RTLD_DEFAULT, rows[i].symbol));
        free(entry);
    }
    CUdriverProcAddressQueryResult outcome;
    assert_ok(cuGetProcAddress("cuLibraryUnload", &function, 11080, 0, &outcome));
    assert_true(!function && outcome == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    assert_ok(cuGetProcAddress("cuMemAlloc_v2", &function, 12000, 0, &outcome));
    assert_true(!function && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    assert_error(cuGetProcAddress("cuInit", &function, 12000, 3, NULL), INVALID_VALUE);

#define ENTRY_POINT (const char *, void **, unsigned long long, void *)
    assert_ok(CALL(12, cudaGetDriverEntryPoint, ENTRY_POINT, "cuCtxGetDevice", &function, 0, NULL));
    assert_ptr_equal(function, dlsym(RTLD_DEFAULT, "quench_cuCtxGetDevice"));
    assert_ok(CALL(13, cudaGetDriverEntryPoint_ptsz, ENTRY_POINT, "cuMemcpy", &function, 0, NULL));
    assert_ptr_equal(function, dlsym(RTLD_DEFAULT, "quench_cuMemcpy_ptds"));
}

static void the_rest_refuses_by_name(void **state)
{
    assert_error(cuTexObjectDestroy(0), NOT_SUPPORTED);
    assert_contains(heard.refusal, "cuTexObjectDestroy");
    int (*temperature)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "nvmlDeviceGetTemperature");
    assert_int_equal(temperature(), NVML_NOT_SUPPORTED);
    assert_contains(heard.refusal, "nvmlDeviceGetTemperature");
    assert_ok(cudaGetLastError());
    assert_int_equal(CALL(12, cudaSetDoubleForHost, (void *), NULL), cudaErrorNotSupported);
    assert_contains(heard.refusal, "cudaSetDoubleForHost");
}

static void nvml_sees_the_same_devices(void **state)
{
    unsigned count;
    nvml_device second, found;
    char text[80];
    assert_int_equal(nvmlDeviceGetCount_v2(&count), NVML_UNINITIALIZED);
    assert_ok(nvmlInit_v2());
    assert_ok(nvmlDeviceGetCount_v2(&count));
    assert_int_equal(count, 2);
    assert_int_equal(nvmlDeviceGetHandleByIndex_v2(2, &second), NVML_INVALID_ARGUMENT);
    assert_ok(nvmlDeviceGetHandleByIndex_v2(1, &second));
    assert_int_equal(nvmlDeviceGetName(second, text, 3), NVML_INSUFFICIENT_SIZE);
    assert_int_equal(nvmlDeviceGetName(0, text, sizeof text), NVML_INVALID_ARGUMENT);
    assert_ok(nvmlDeviceGetUUID(second, text, sizeof text));
    assert_string_equal(text, "GPU-5175656e-6368-2076-6972-7475616c2001");
    assert_ok(nvmlDeviceGetHandleByUUID(text, &found));
    assert_int_equal(found, second);
    assert_int_equal(nvmlDeviceGetHandleByUUID("GPU-0", &found), NVML_NOT_FOUND);

    struct nvml_pci pci;
    assert_ok(nvmlDeviceGetPciInfo_v3(second, &pci));
    assert_ok(cuDeviceGetPCIBusId(text, sizeof text, 1));
    assert_string_equal(pci.short_id, text);
    assert_ok(nvmlDeviceGetHandleByPciBusId_v2(pci.id, &found));
    assert_int_equal(found, second);

    struct nvml_memory_v2 memory = {0};
    CUcontext context = create_context(1);
    allocate(4096);
    assert_int_equal(nvmlDeviceGetMemoryInfo_v2(second, &memory), NVML_VERSION_MISMATCH);
    memory.version = NVML_MEMORY_V2;
    assert_ok(nvmlDeviceGetMemoryInfo_v2(second, &memory));
    assert_true(memory.used == 4096 && memory.free == memory.total - 4096);
    assert_ok(cuCtxDestroy(context));
    assert_ok(nvmlShutdown());
    assert_string_equal(nvmlErrorString(nvmlShutdown()), "Uninitialized");
    assert_clean();
}

// The probe's RPATH leads to its own folder, where each name is a file that cannot be loaded.
static void quench_run_serves_a_probe_and_its_child(void **state)
{
    static const char *const decoys[] = {"libcudart.so.12", "libcudart.so.13", "libcuda.so.1",
                                         "libnvidia-ml.so.1"};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(decoys); i++)
        assert_done(file_write(scratch_path(decoys[i]), "decoy", 5, &error), &error);
    const char *probe = scratch_path("probe");
    assert_status(RUN("cp", PROBE, probe), 0);
    assert_contains(assert_status(RUN(probe), 2).errors, scratch_path("libnvidia-ml.so.1"));

    struct outcome outcome = assert_status(QUENCH("run", "--", probe, FATBIN), 1);
    assert_string_equal(outcome.output, "2 devices of capability 9.0, driver 580.65.06\n");
    assert_contains(outcome.errors, "out-of-bounds in scale");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        context_test(the_runtimes_share_memory_and_errors),
        context_test(each_version_has_its_own_structures),
        cmocka_unit_test(the_table_of_properties_is_the_toolkits),
        context_test(version_12_has_its_own_parameters),
        context_test(a_name_and_a_version_choose_a_function),
        context_test(the_rest_refuses_by_name),
        context_test(nvml_sees_the_same_devices),
        cmocka_unit_test(quench_run_serves_a_probe_and_its_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
