// Loading modules and libraries through the driver, and launching their kernels.
#include "core/file.h"
#include "tests/driver/rig.h"

#include <string.h>

static struct buffer read_fatbin(void)
{
    struct buffer image = {0};
    struct error error;
    assert_done(file_read(FATBIN, SIZE_MAX / 2, &image, &error), &error);
    return image;
}

static const char *written(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    struct error error;
    assert_done(file_write(path, bytes, size, &error), &error);
    return path;
}

static CUfunction function_of(CUmodule module, const char *name)
{
    CUfunction function;
    assert_ok(cuModuleGetFunction(&function, module, name));
    return function;
}

static unsigned scaled(CUfunction scale, unsigned value)
{
    CUdeviceptr values = allocate(sizeof value);
    assert_ok(cuMemcpyHtoD(values, &value, sizeof value));
    assert_ok(cuLaunchKernel(scale, 1, 1, 1, 32, 1, 1, 0, NULL,
                             (void *[]){&(char){3}, &values, &(short){1}}, NULL));
    return read_word(values);
}

static void each_load_has_its_own_variables(void **state)
{
    struct buffer image = read_fatbin();
    CUmodule first, second;
    assert_ok(cuModuleLoadData(&first, image.bytes));
    buffer_free(&image);
    assert_ok(cuModuleLoad(&second, FATBIN));

    CUdeviceptr offset;
    size_t size;
    assert_ok(cuModuleGetGlobal(&offset, &size, first, "offset"));
    assert_int_equal(size, sizeof(int));
    assert_ok(cuMemsetD32(offset, 200, 1));
    assert_int_equal(scaled(function_of(first, "scale"), 5), 215);
    assert_int_equal(scaled(function_of(second, "scale"), 5), 115);
    assert_int_equal(scaled(function_of(first, "scale"), 6), 218);
    assert_error(cuModuleGetGlobal(&offset, NULL, first, "scale"), NOT_FOUND);
    assert_clean();
}

static void text_comes_from_memory_a_file_or_the_linker(void **state)
{
    CUmodule modules[3];
    CUlinkState link;
    void *linked;
    assert_ok(cuModuleLoadDataEx(&modules[0], store_ptx, 0, NULL, NULL));
    assert_ok(cuModuleLoad(&modules[1], written("store.ptx", store_ptx, strlen(store_ptx))));
    assert_ok(cuLinkCreate(0, NULL, NULL, &link));
    assert_ok(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)store_ptx, strlen(store_ptx), "store",
                            0, NULL, NULL));
    assert_ok(cuLinkComplete(link, &linked, NULL));
    assert_ok(cuModuleLoadData(&modules[2], linked));
    assert_ok(cuLinkDestroy(link));
    assert_error(cuLinkDestroy(link), INVALID_HANDLE);

    CUdeviceptr word = allocate(4);
    for (unsigned i = 0; i < 3; i++) {
        assert_ok(launch_store(function_of(modules[i], "store"), word, i + 7, NULL));
        assert_int_equal(read_word(word), i + 7);
    }
    CUfunction function;
    unsigned count;
    assert_error(cuModuleGetFunction(&function, modules[0], "helper"), NOT_FOUND);
    assert_ok(cuModuleGetFunctionCount(&count, modules[0]));
    assert_int_equal(count, 1);
    assert_ok(cuModuleEnumerateFunctions(&function, 1, modules[0]));
    assert_ptr_equal(function, function_of(modules[0], "store"));
    assert_clean();
}

static void the_linker_joins_its_inputs(void **state)
{
    static char caller[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                           ".extern .func helper();\n"
                           ".visible .entry caller() { call helper, (); ret; }\n";
    CUlinkState link;
    CUmodule module;
    void *linked;
    assert_ok(cuLinkCreate(0, NULL, NULL, &link));
    assert_ok(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "", 0, NULL, NULL));
    assert_ok(cuLinkAddFile(link, CU_JIT_INPUT_FATBINARY, FATBIN, 0, NULL, NULL));
    assert_ok(cuLinkAddFile(link, CU_JIT_INPUT_PTX,
                            written("store.ptx", store_ptx, strlen(store_ptx)), 0, NULL, NULL));
    assert_ok(cuLinkComplete(link, &linked, NULL));
    assert_ok(cuModuleLoadData(&module, linked));
    assert_ok(cuLaunchKernel(function_of(module, "caller"), 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    assert_int_equal(scaled(function_of(module, "scale"), 2), 106);
    assert_clean();
    assert_error(cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, FATBIN, 0, NULL, NULL), NOT_SUPPORTED);
    assert_ok(cuLinkDestroy(link));
}

static void a_library_outlives_the_context(void **state)
{
    CUlibrary library;
    CUkernel scale;
    CUdeviceptr calls;
    const char *name;
    CUcontext brief = create_context(0);
    assert_ok(cuLibraryLoadFromFile(&library, FATBIN, NULL, NULL, 0, NULL, NULL, 0));
    assert_ok(cuCtxDestroy(brief));
    assert_ok(cuLibraryGetKernel(&scale, library, "scale"));
    assert_ok(cuKernelGetName(&name, scale));
    assert_string_equal(name, "scale");
    assert_int_equal(scaled((CUfunction)scale, 1), 103);
    assert_ok(cuLibraryGetManaged(&calls, NULL, library, "calls"));
    assert_int_equal(*(int *)calls, 32);
    assert_error(cuLibraryGetManaged(&calls, NULL, library, "offset"), NOT_FOUND);
    assert_ok(cuLibraryUnload(library));
}

static void bad_images_say_why(void **state)
{
    CUmodule module;
    char log[200];
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    assert_error(cuModuleLoadDataEx(&module, ".version 7.0\n.target sm_75\n.entry (", 2, names,
                                    (void *[]){log, (void *)sizeof log}),
                 INVALID_PTX);
    assert_contains(log, "line 3");
    assert_contains(heard.refusal, log);
    assert_error(cuModuleLoadData(&module, "\177ELF"), NO_BINARY_FOR_GPU);
    assert_contains(heard.refusal, "-fatbin");
    assert_error(cuModuleLoadData(&module, ""), INVALID_IMAGE);
    assert_error(cuModuleLoadData(&module, NULL), INVALID_VALUE);
    assert_error(cuModuleLoad(&module, scratch_path("absent")), FILE_NOT_FOUND);

    struct buffer image = read_fatbin();
    const size_t sizes[] = {0, 3, 4, 15, 16, image.size - 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_error(cuModuleLoad(&module, written("short", image.bytes, sizes[i])), INVALID_IMAGE);
    buffer_free(&image);
}

static void unloading_runs_the_work_and_ends_the_handles(void **state)
{
    CUmodule module;
    CUdeviceptr word = allocate(4), offset;
    CUfunction store = load_store();
    assert_ok(launch_store(store, word, 9, NULL));
    assert_ok(cuFuncGetModule(&module, store));
    assert_ok(cuModuleUnload(module));
    assert_int_equal(read_word(word), 9);
    assert_error(launch_store(store, word, 9, NULL), INVALID_HANDLE);
    assert_error(cuModuleGetFunction(&store, module, "store"), INVALID_HANDLE);
    assert_error(cuModuleUnload(module), INVALID_HANDLE);

    assert_ok(cuModuleLoad(&module, FATBIN));
    assert_ok(cuModuleGetGlobal(&offset, NULL, module, "offset"));
    assert_ok(cuModuleUnload(module));
    assert_error(cuMemsetD8(offset, 0, 1), INVALID_VALUE);
    assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
}

static void parameters_can_come_in_one_buffer(void **state)
{
    CUmodule module;
    assert_ok(cuModuleLoad(&module, FATBIN));
    CUfunction scale = function_of(module, "scale");
    struct {
        char factor;
        CUdeviceptr values;
        short count;
    } packed = {2, allocate(4), 1};
    size_t offset, size;
    assert_ok(cuFuncGetParamInfo(scale, 2, &offset, &size));
    size += offset;
    assert_int_equal(size, 18);
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                     CU_LAUNCH_PARAM_END};
    CUlaunchConfig shape = {1, 1, 1, 1, 1, 1};
    assert_ok(cuMemsetD32(packed.values, 4, 1));
    assert_ok(cuLaunchKernelEx(&shape, scale, NULL, extra));
    assert_int_equal(read_word(packed.values), 108);
    assert_error(cuLaunchKernelEx(&shape, scale, extra, extra), INVALID_VALUE);
    size--;
    assert_error(cuLaunchKernelEx(&shape, scale, NULL, extra), INVALID_VALUE);
    assert_clean();
    assert_error(cuLaunchKernel(scale, 0, 1, 1, 1, 1, 1, 0, NULL, extra, NULL), INVALID_VALUE);
    assert_int_equal(heard.finding.kind, KIND_LAUNCH_FAILURE);
}

static size_t kibibyte_each(int threads)
{
    return (size_t)threads << 10;
}

static void occupancy_follows_the_kernel(void **state)
{
    CUmodule module;
    int value, grid, block;
    assert_ok(cuModuleLoad(&module, FATBIN));
    CUfunction scale = function_of(module, "scale");
    assert_ok(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, scale));
    assert_int_equal(value, 256);
    assert_error(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX, scale), INVALID_VALUE);
    assert_error(cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_NUM_REGS, 1), INVALID_VALUE);
    assert_ok(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, scale, 256, 0));
    assert_int_equal(value, 8);
    assert_ok(cuOccupancyMaxPotentialBlockSize(&grid, &block, scale, NULL, 0, 0));
    assert_int_equal(block, 256);
    assert_ok(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    assert_int_equal(grid, 8 * value);
    assert_ok(cuOccupancyMaxPotentialBlockSize(&grid, &block, scale, kibibyte_each, 0, 100));
    assert_int_equal(block, 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        context_test(each_load_has_its_own_variables),
        context_test(text_comes_from_memory_a_file_or_the_linker),
        context_test(the_linker_joins_its_inputs),
        context_test(a_library_outlives_the_context),
        context_test(bad_images_say_why),
        context_test(unloading_runs_the_work_and_ends_the_handles),
        context_test(parameters_can_come_in_one_buffer),
        context_test(occupancy_follows_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
