#include "tests/vgpu/rig.h"

#include "core/file.h"

#include <string.h>

kernel global_write, variable_read, shared_write, dynamic_write, local_read, generic_write,
    offset_read, inlined_atomic, accessor_read, asserting, trapping, stepping, masking, recursing,
    heap_write, heap_reuse, heap_free, heap_fill, stack_write, stack_growth, async_copy, arriving,
    unsupported;

static const struct mishap {
    kernel *function;
    long long good, bad;
    cudaError_t error;
    const char *signature, *message;
} faults[] = {
    {global_write, 9, 10, cudaErrorIllegalAddress, "out-of-bounds:global_write:data[at]=1;",
     "0 bytes past the end of allocation 1 (40 bytes)"},
    {global_write, 0, -1, cudaErrorIllegalAddress, "out-of-bounds:global_write:data[at]=1;",
     "4 bytes before allocation 1"},
    {global_write, 0, UINT32_MAX, cudaErrorIllegalAddress, "out-of-bounds:global_write:data[at]=1;",
     "17179869140 bytes past the end of allocation 1"},
    {global_write, 0, 1LL << 50, cudaErrorIllegalAddress,
     "illegal-address:global_write:data[at]=1;", "write of 4 bytes"},
    {variable_read, 9, 10, cudaErrorIllegalAddress,
     "out-of-bounds:variable_read:data[0]=table[at];", "the variable table (40 bytes)"},
    {shared_write, 9, 10, cudaErrorIllegalAddress,
     "out-of-bounds:shared_write:first[at]=second[0];",
     "past the end of the shared variable first (40 bytes)"},
    {shared_write, 0, -1, cudaErrorIllegalAddress,
     "out-of-bounds:shared_write:first[at]=second[0];", "4 bytes before the shared variable first"},
    {shared_write, 0, 1 << 20, cudaErrorIllegalAddress,
     "out-of-bounds:shared_write:first[at]=second[0];", "shared"},
    {shared_write, 0, -(1 << 20), cudaErrorIllegalAddress,
     "out-of-bounds:shared_write:first[at]=second[0];", "shared"},
    {dynamic_write, 4, 5, cudaErrorIllegalAddress, "out-of-bounds:dynamic_write:room[at]=1;",
     "dynamic shared array room (20 bytes)"},
    {local_read, 9, 10, cudaErrorIllegalAddress, "out-of-bounds:local_read:data[1]=own[at];",
     "local arrays (40 bytes)"},
    {generic_write, 9, 10, cudaErrorIllegalAddress, "out-of-bounds:generic_write:either[at]=1;",
     "the shared variable near"},
    {offset_read, 4, 6, cudaErrorMisalignedAddress,
     "misaligned:offset_read:data[0]=*(int*)((char*)data+at);", "not a multiple of 4"},
    {offset_read, 36, 38, cudaErrorMisalignedAddress,
     "misaligned:offset_read:data[0]=*(int*)((char*)data+at);", "not a multiple of 4"},
    {inlined_atomic, 9, 10, cudaErrorIllegalAddress,
     "out-of-bounds:tally:atomicAdd(&counts[bin],1);", "atomic update"},
    {accessor_read, 9, 10, cudaErrorIllegalAddress,
     "out-of-bounds:accessor_read:data[0]=Span{data}[at];", "read of 4 bytes"},
    {asserting, 9, 10, cudaErrorAssert, "assert:require_small:value<10&&\"too large\"", "failed"},
    {trapping, 0, 1, cudaErrorLaunchFailure, "trap:trapping:__trap();", "trapped"},
    {stepping, 1, 0, cudaErrorLaunchTimeout,
     "hang:stepping:for(long long place=0;CHOSEN&&place<100;place+=at)", "1000000 steps"},
    {masking, 1 << 5, 1 << 6, cudaErrorLaunchFailure, "barrier:masking:__syncwarp((unsigned)at);",
     "lane 5 is not in the mask"},
    {recursing, 100, -1, cudaErrorIllegalAddress,
     "illegal-address:recurse:return depth?recurse(data,depth-1)^*data:0;", "stack overflows"},
    {heap_write, 9, 10, cudaErrorIllegalAddress, "out-of-bounds:heap_write:block[at]=1;",
     "0 bytes past the end of allocation 4 (40 bytes)"},
    {heap_reuse, 0, 1, cudaErrorIllegalAddress, "use-after-free:heap_reuse:data[0]=block[1];",
     "4 bytes into the freed allocation"},
    {heap_free, 0, 1, cudaErrorIllegalAddress, "use-after-free:heap_free:free(blocks[at]);",
     "second free"},
    {heap_free, 0, 2, cudaErrorIllegalAddress, "illegal-address:heap_free:free(blocks[at]);",
     "malloc on the device did not give"},
    {stack_write, 9, 10, cudaErrorIllegalAddress,
     "out-of-bounds:stack_write:((volatile int*)alloca(data[0]+40))[at]=1;",
     "local arrays (40 bytes)"},
    {stack_growth, 1000, -1, cudaErrorIllegalAddress,
     "illegal-address:stack_growth:*(volatile int*)alloca(at)=1;", "stack overflows"},
    {async_copy, 1, 2, cudaErrorIllegalAddress,
     "out-of-bounds:async_copy:__pipeline_memcpy_async(&room,(int4*)data+at,16);",
     "across the end"},
    {arriving, 0, 1, cudaErrorLaunchFailure, "barrier:arriving:__mbarrier_arrive(&barriers[at]);",
     "has not been initialised"},
};

static int *begin(uint64_t seed)
{
    rig_begin((struct environment){seed});
    quench_control_1.set_step_budget(1000000);
    int *data = rig_upload((int[10]){0}, 40);
    rig_upload((int[10]){0}, 40); // a neighbour, which no index may reach
    return data;
}

static void launch(kernel *function, int *data, long long at)
{
    LAUNCH_ON(NULL, function, 4, 64, 20, &data, &at);
}

static void assert_statement_stands_at_line(const struct finding *finding)
{
    struct buffer source = {0};
    struct error error;
    assert_string_equal(path_name(finding->file), "faults.cu");
    assert_done(file_read(finding->file, 1 << 20, &source, &error), &error);
    char *rest = (char *)source.bytes, *line = NULL;
    for (uint32_t i = 0; i < finding->line; i++)
        line = strsep(&rest, "\n");
    assert_contains(line, finding->statement);
    buffer_free(&source);
}

static void each_fault_is_named_and_its_twin_is_silent(void **state)
{
    for (size_t i = 0; i < 2 * COUNT_OF(faults); i++) {
        const struct mishap *fault = &faults[i / 2];
        int *data = begin(i % 2 * i);
        launch(fault->function, data, fault->good);
        assert_clean();

        launch(fault->function, data, fault->bad);
        cudaError_t status = cudaDeviceSynchronize();
        assert_int_equal(heard.findings, 1);
        assert_string_equal(heard.finding.signature, fault->signature);
        assert_int_equal(status, fault->error);
        assert_contains(heard.finding.message, fault->message);
        assert_false(heard.finding.weak);
        assert_int_equal(heard.finding.block[0], 2);
        assert_int_equal(heard.finding.thread[0], 37);
        assert_statement_stands_at_line(&heard.finding);
    }
}

static void freed_memory_is_known_as_such(void **state)
{
    int *data = begin(0);
    assert_int_equal(cudaFree(data), cudaSuccess);
    rig_upload((int[10]){0}, 40); // takes over its backing, but not its address
    launch(inlined_atomic, data, 3);
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
    assert_string_equal(heard.finding.entry, "inlined_atomic");
    assert_contains(heard.finding.message, "12 bytes into the freed allocation 1");
}

static void a_full_heap_gives_null_until_a_reset(void **state)
{
    for (int round = 0; round < 2; round++) {
        int *data = begin(0), count;
        launch(heap_fill, data, 1 << 20);
        assert_int_equal(cudaMemcpy(&count, data, sizeof count, cudaMemcpyDeviceToHost),
                         cudaSuccess);
        assert_int_equal(count, 8);
    }
}

static void host_and_null_pointers_are_illegal(void **state)
{
    int on_host[10], *pointers[] = {on_host, NULL};
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        begin(0);
        launch(global_write, pointers[i], 1);
        assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
        assert_int_equal(heard.finding.kind, KIND_ILLEGAL_ADDRESS);
    }
}

static void a_lane_that_never_comes_is_a_deadlock(void **state)
{
    launch(masking, begin(0), 3 << 5);
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    assert_int_equal(heard.finding.kind, KIND_BARRIER);
    assert_contains(heard.finding.message, "deadlock");
}

static void an_error_sticks_until_a_reset(void **state)
{
    int *data = begin(0), count;
    void *more;
    launch(asserting, data, 10);
    assert_int_equal(cudaGetLastError(), cudaSuccess); // It has not run yet.
    launch(global_write, data, 10);
    assert_int_equal(cudaMemcpy(&count, data, sizeof count, cudaMemcpyDeviceToHost),
                     cudaErrorAssert);
    assert_int_equal(cudaGetLastError(), cudaErrorAssert);
    assert_int_equal(cudaGetLastError(), cudaErrorAssert);
    assert_int_equal(cudaMalloc(&more, 4), cudaErrorAssert);
    assert_int_equal(cudaFree(data), cudaErrorAssert);
    assert_int_equal(cudaGetDeviceCount(&count), cudaSuccess);
    assert_int_equal(heard.findings, 1);
    assert_int_equal(cudaDeviceReset(), cudaSuccess);
    assert_int_equal(cudaMalloc(&more, 4), cudaSuccess);
}

static void what_is_lacking_is_refused_by_name(void **state)
{
    int *data = begin(0);
    launch(unsupported, data, 0);
    assert_int_equal(cudaGetLastError(), cudaErrorNotSupported);
    assert_contains(heard.refusal, "kernel unsupported: the instruction pmevent is not supported");
    assert_contains(heard.refusal, "faults.cu:");
    assert_int_equal(cudaDestroyTextureObject(0), cudaErrorNotSupported);
    assert_contains(heard.refusal, "cudaDestroyTextureObject");
    assert_int_equal(heard.findings, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_named_and_its_twin_is_silent),
        cmocka_unit_test(freed_memory_is_known_as_such),
        cmocka_unit_test(a_full_heap_gives_null_until_a_reset),
        cmocka_unit_test(host_and_null_pointers_are_illegal),
        cmocka_unit_test(a_lane_that_never_comes_is_a_deadlock),
        cmocka_unit_test(an_error_sticks_until_a_reset),
        cmocka_unit_test(what_is_lacking_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
