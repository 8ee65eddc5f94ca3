// The order of streams, and leaks. Each program is judged under many schedules.
#include "tests/vgpu/stream_programs.h"

#define SEEDS 12

static const struct pair {
    void (*program)(bool mended);
    const char *signature, *message;
} pairs[] = {
    {two_kernels, READER " | " WRITER, "of allocation 1 (64 bytes), and nothing makes it wait for"},
    {recorded_too_soon, READER " | " WRITER, "<consume in stream "},
    {through_a_third_stream, READER " | " WRITER, "which writes them"},
    {after_the_legacy_stream, "after_the_legacy_stream:cudaMemset | " READER,
     "wait for cudaMemset in the default stream"},
    {before_the_legacy_stream, "before_the_legacy_stream:cudaMemcpy | " WRITER,
     "reads bytes 0 to 0"},
    {plain_copy_within_the_device, READER " | plain_copy_within_the_device:cudaMemcpy", ""},
    {wait_for_the_wrong_stream, READER " | " WRITER, ""},
    {wait_too_late, READER " | " WRITER, ""},
    {told_by_a_host_function, READER " | " WRITER, ""},
    {neighbouring_bytes, WRITER " | " WRITER, "writes bytes 6 to 6"},
    {neighbouring_columns,
     "neighbouring_columns:cudaMemset2DAsync | neighbouring_columns:cudaMemset2DAsync",
     "writes bytes 7 to 7"},
    {atomics_and_a_fill, "atomics_and_a_fill:cudaMemsetAsync | count:atomicAdd(total,1);",
     "updates bytes 0 to 3"},
    {two_devices, WRITER " | two_devices:cudaMemcpyPeerAsync", ""},
    {two_threads, READER " | " WRITER, ""},
    {branches_of_a_graph, READER " | " WRITER, "of a graph in stream"},
    {used_before_it_is_allocated, WRITER " | used_before_it_is_allocated:cudaMallocAsync",
     "which allocates them"},
    {pool_block_freed_by_the_host, "pool_block_freed_by_the_host:cudaFree | " WRITER,
     "<cudaFree frees bytes"},
    {named_block_reused, WRITER " | " WRITER, "piece \"hits\" of allocation 1 (16 bytes)"},
    {source_rewritten, "source_rewritten:cudaMemcpyAsync", "the host changed the source"},
    {destination_rewritten, "destination_rewritten:cudaMemcpyAsync", "changed the destination"},
    {source_filled_in_stream_order, "source_filled_in_stream_order:cudaMemcpyAsync",
     "from byte 0 of allocation 3"},
    {source_freed, "source_freed:cudaFreeHost | source_freed:cudaMemcpyAsync", "which reads them"},
    {nobody_records, "nobody_records:cudaStreamWaitEvent(never recorded)", "nobody records"},
};

static void run(void (*program)(bool mended), bool mended, uint64_t seed)
{
    set_up(seed);
    program(mended);
    quench_control_1.drain();
}

static void assert_silent(void)
{
    assert_string_equal(told_of(SEVERITY_ERROR), "");
    assert_string_equal(told_of(SEVERITY_WARNING), "");
}

static void each_faulty_program_is_reported_once_and_each_mended_one_is_silent(void **state)
{
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            char start[256];
            snprintf(start, sizeof start, "stream-race:%s <", pair->signature);
            run(pair->program, false, seed);
            assert_contains(told_of(SEVERITY_WARNING), start);
            assert_contains(told_of(SEVERITY_WARNING), pair->message);
            assert_string_equal(strchr(told_of(SEVERITY_WARNING), '\n'), "\n");
            run(pair->program, true, seed);
            assert_silent();
        }
}

static void a_free_in_another_stream_is_a_race_or_bites(void **state)
{
    unsigned bitten = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        run(freed_in_another_stream, false, seed);
        if (strstr(told_of(SEVERITY_ERROR), "use-after-free:" WRITER))
            bitten++;
        else
            assert_contains(told_of(SEVERITY_WARNING), "cudaFreeAsync | " WRITER);
        run(freed_in_another_stream, true, seed);
        assert_silent();
    }
    assert_in_range(bitten, 1, SEEDS - 1);
}

static void stores_of_the_same_values_are_a_note(void **state)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        set_up(seed);
        write_in(one, data, 1);
        write_in(two, data, 1);
        quench_control_1.drain();
        assert_silent();
        assert_contains(told_of(SEVERITY_NOTE), "the values are the same");
    }
}

static void the_first_turn_of_a_double_buffer_is_a_note(void **state)
{
    set_up(0);
    cudaEvent_t consumed[2] = {new_event(), new_event()};
    for (int turn = 0; turn < 6; turn++) {
        char *buffer = data + turn % 2 * 8;
        assert_success(cudaStreamWaitEvent(one, consumed[turn % 2], 0));
        write_in(one, buffer, 1);
        follow(two, one);
        read_in(two, buffer);
        assert_success(cudaEventRecord(consumed[turn % 2], two));
    }
    quench_control_1.drain();
    assert_silent();
    assert_contains(told_of(SEVERITY_NOTE), "cudaStreamWaitEvent(not yet recorded)");
}

// Twenty launches, so that it cannot be the luck of drawing one stream again and again.
static void a_seed_may_run_work_at_once_or_only_when_it_is_needed(void **state)
{
    unsigned early = 0, late = 0;
    for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
        set_up(seed);
        int *totals = rig_managed(2 * sizeof *totals), *other = totals + 1;
        for (int i = 0; i < 20; i++)
            assert_success(LAUNCH_ON(one, count, 1, 1, 0, &totals));
        int before_waiting = *totals;
        for (int i = 0; i < 20; i++)
            assert_success(LAUNCH_ON(two, count, 1, 1, 0, &other));
        assert_success(cudaStreamSynchronize(two));
        assert_int_equal(*other, 20);
        assert_true(seed || (before_waiting == 0 && *totals == 20));
        early += before_waiting == 20;
        late += *totals == 0;
    }
    assert_true(early && late);
}

static void long_and_wide_programs_stay_within_bounds(void **state)
{
    set_up(0);
    for (int i = 0; i < 5000; i++)
        assert_success(cudaMemsetAsync(data, 0, 1, one));
    assert_success(cudaMemsetAsync(result, 0, 1, two));
    for (int i = 0; i < 300; i++) {
        cudaStream_t stream = new_stream(cudaStreamNonBlocking);
        assert_success(cudaMemsetAsync(new_number(), 0, 1, stream) | cudaStreamDestroy(stream));
    }
    quench_control_1.drain();
    assert_silent();
    assert_contains(told_of(SEVERITY_NOTE), "than can be remembered");
    two_kernels(false);
    quench_control_1.drain();
    assert_contains(told_of(SEVERITY_WARNING), READER " | " WRITER);
}

// The shadows of these launches take more room than the history has for them.
static void a_kernel_long_past_is_still_known_to_the_byte(void **state)
{
    for (int stride = 1; stride <= 2; stride++) {
        set_up(0);
        int *total = new_number();
        write_in(one, data + 2 - stride, 2 * stride);
        for (int i = 0; i < 3000; i++)
            assert_success(LAUNCH_ON(one, count, 1, 1, 0, &total));
        read_in(two, data + 1);
        quench_control_1.drain();
        if (stride == 1)
            assert_contains(told_of(SEVERITY_WARNING), "reads bytes 1 to 1 of");
        else
            assert_silent();
    }
}

static void registered_memory_need_not_start_a_page(void **state)
{
    static _Alignas(256) char bytes[256];
    char *alias;
    set_up(0);
    assert_success(cudaHostRegister(bytes + 8, SIZE, cudaHostRegisterMapped));
    assert_success(cudaHostGetDevicePointer((void **)&alias, bytes + 8, 0));
    write_in(one, alias, 1);
    assert_success(cudaMemcpyAsync(data, bytes + 8, SIZE, cudaMemcpyHostToDevice, two));
    quench_control_1.drain();
    assert_contains(told_of(SEVERITY_WARNING), WRITER);
    assert_success(cudaHostUnregister(bytes + 8));
}

PROGRAM take_things(bool mended)
{
    void *device[3], *host, *block;
    cudaStream_t stream;
    cudaEvent_t event;
    for (size_t i = 0; i < COUNT_OF(device); i++)
        assert_success(cudaMalloc(&device[i], 100 * (i + 1)));
    assert_success(cudaMallocHost(&host, 7) | cudaStreamCreate(&stream) | cudaEventCreate(&event));
    assert_success(cudaMallocAsync(&block, 9, stream));
    assert_success(LAUNCH(borrow, 1, 2, &(int){mended}));
    assert_success(cudaFree(device[0]));
    if (mended)
        assert_success(cudaFreeAsync(block, stream) | cudaFree(device[1]) | cudaFree(device[2]) |
                       cudaFreeHost(host) | cudaStreamDestroy(stream) | cudaEventDestroy(event));
}

static void leaks_are_notes_grouped_by_call(void **state)
{
    begin_bare(0);
    take_things(false);
    assert_success(cudaSetDevice(1) | cudaDeviceReset() | cudaSetDevice(0));
    assert_string_equal(told_of(SEVERITY_NOTE), "");
    assert_success(cudaDeviceReset());
    assert_silent();
    for (const char *const *line =
             (const char *const[]){
                 "leak:take_things:cudaMalloc <2 device allocations (500 bytes) had not been",
                 "leak:take_things:cudaMallocHost <1 pinned allocation (7 bytes)",
                 "leak:take_things:cudaMallocAsync <1 device allocation (9 bytes)",
                 "leak:malloc:malloc <2 heap blocks (48 bytes)",
                 "leak:take_things:cudaStreamCreate <1 stream had not been destroyed",
                 "leak:take_things:cudaEventCreate <1 event had not been destroyed", NULL};
         *line; line++)
        assert_contains(told_of(SEVERITY_NOTE), *line);

    begin_bare(0);
    take_things(true);
    assert_success(cudaDeviceReset());
    assert_string_equal(told_of(SEVERITY_NOTE), "");
}

static void both_checks_can_be_left_out(void **state)
{
    begin(0);
    quench_control_1.set_checks(USUAL_CHECKS &
                                ~(CHECK_BIT(CHECK_STREAM_RACE) | CHECK_BIT(CHECK_LEAK)));
    run(source_freed, false, 0);
    assert_success(cudaDeviceReset());
    quench_control_1.set_checks(USUAL_CHECKS);
    assert_silent();
    assert_string_equal(told_of(SEVERITY_NOTE), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_faulty_program_is_reported_once_and_each_mended_one_is_silent),
        cmocka_unit_test(a_free_in_another_stream_is_a_race_or_bites),
        cmocka_unit_test(stores_of_the_same_values_are_a_note),
        cmocka_unit_test(the_first_turn_of_a_double_buffer_is_a_note),
        cmocka_unit_test(a_seed_may_run_work_at_once_or_only_when_it_is_needed),
        cmocka_unit_test(long_and_wide_programs_stay_within_bounds),
        cmocka_unit_test(a_kernel_long_past_is_still_known_to_the_byte),
        cmocka_unit_test(registered_memory_need_not_start_a_page),
        cmocka_unit_test(leaks_are_notes_grouped_by_call),
        cmocka_unit_test(both_checks_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
