#include "tests/faults/injecting.h"

#include <quench/pieces.h>
#include <string.h>

#define SIZE 4096

// Two streams each append a digit, with nothing to order them.
static int order_under(const char *words)
{
    inject(words);
    int *number = new_number();
    cudaStream_t first = new_stream(cudaStreamNonBlocking),
                 second = new_stream(cudaStreamNonBlocking);
    append(first, number, 1);
    append(first, number, 2);
    append(second, number, 3);
    append(second, number, 4);
    assert_success(cudaDeviceSynchronize());
    return value_of(number);
}

static void work_moves_between_streams_and_never_within_one(void **state)
{
    assert_int_equal(order_under("none"), 1234);
    assert_int_equal(order_under("delay:cudaLaunchKernel@1"), 3412);
    assert_int_equal(order_under("delay:cudaLaunchKernel@2"), 1342);
    assert_int_equal(order_under("hasten:cudaLaunchKernel@3"), 3124);
    assert_int_equal(order_under("hasten:cudaLaunchKernel@4"), 3412);
    assert_int_equal(fired, 1);
}

static void a_delayed_copy_is_still_waited_for(void **state)
{
    for (int waits = 0; waits < 2; waits++) {
        inject("delay:cudaMemcpyAsync");
        int *number = new_number(), *source = rig_upload(&(int){4}, sizeof(int));
        cudaStream_t copying = new_stream(cudaStreamNonBlocking),
                     using = new_stream(cudaStreamNonBlocking);
        cudaEvent_t copied = new_event();
        assert_success(cudaMemcpyAsync(number, source, sizeof(int), cudaMemcpyDefault, copying));
        assert_success(cudaEventRecord(copied, copying));
        if (waits)
            assert_success(cudaStreamWaitEvent(using, copied, 0));
        append(using, number, 2);
        assert_success(cudaDeviceSynchronize());
        assert_int_equal(value_of(number), waits ? 42 : 4);
    }
}

static uint8_t bytes[SIZE];

// Fills rows of zeros with ones, and gives the number of bytes that then are not ones.
static size_t wrong_bytes_under(const char *words, size_t rows)
{
    inject(words);
    void *memory = rig_upload(memset(bytes, 0, SIZE), SIZE);
    assert_success(cudaMemset2D(memory, SIZE / rows, 1, SIZE / rows, rows));
    assert_success(cudaMemcpy(bytes, memory, SIZE, cudaMemcpyDefault));
    size_t wrong = 0;
    for (size_t i = 0; i < SIZE; i++)
        wrong += bytes[i] != 1;
    assert_int_equal(fired, wrong > 0);
    return wrong;
}

static void copies_and_fills_are_cut_short_or_corrupted(void **state)
{
    assert_int_equal(wrong_bytes_under("truncate:cudaMemset2D@2", 1), 0);
    size_t missing = wrong_bytes_under("truncate:cudaMemset2D", 1);
    assert_true(missing && !memchr(bytes + SIZE - missing, 1, missing));
    assert_int_equal(wrong_bytes_under("truncate:cudaMemset2D", 1), missing);
    assert_int_not_equal(wrong_bytes_under("truncate:cudaMemset2D,seed=1", 1), missing);
    missing = wrong_bytes_under("truncate:cudaMemset2D", 8);
    assert_true(missing && missing % (SIZE / 8) == 0);
    assert_true(wrong_bytes_under("truncate:cudaMemcpy@2", 1) > 0);
    assert_int_equal(wrong_bytes_under("corrupt:cudaMemset2D", 8), 1);
    assert_int_equal(wrong_bytes_under("corrupt:cudaMemcpy@2", 1), 1);
}

static void one_bit_flips_in_memory_or_in_a_result(void **state)
{
    assert_int_equal(wrong_bytes_under("flip-memory:cudaMemcpy@2", 1), 1);
    int flipped = 0;
    for (size_t i = 0; i < SIZE; i++)
        flipped += __builtin_popcount(bytes[i] ^ 1U);
    assert_int_equal(flipped, 1);

    inject("flip-result:kernel=append_digit@2");
    int *numbers[3];
    for (int i = 0; i < 3; i++)
        append(NULL, numbers[i] = new_number(), 5);
    for (int i = 0; i < 3; i++)
        assert_int_equal(__builtin_popcount((unsigned)value_of(numbers[i]) ^ 5), i == 1);
    assert_int_equal(fired, 1);
}

static int *fresh_number(void)
{
    void *memory;
    assert_success(cudaMallocAsync(&memory, sizeof(int), NULL));
    return memory;
}

static void a_fill_can_be_meant_for_one_call(void **state)
{
    inject("fill=nan:cudaMallocAsync@2 fill=junk:kernel=read_fresh");
    const int *numbers[] = {fresh_number(), fresh_number(), fresh_number()};
    for (int i = 0; i < 3; i++)
        assert_int_equal(value_of(numbers[i]), i == 1 ? -1 : 0);
    unsigned *out = rig_managed(12);
    LAUNCH(read_fresh, 1, 1, &out, &numbers[0], &(int){0});
    LAUNCH(read_fresh, 1, 1, &out, &(void *){rig_managed(16)}, &(int){2});
    assert_success(cudaDeviceSynchronize());
    assert_true(out[1] == 0xA5A5A5A5 && out[2] == 0xA5A5A5A5 && fired == 3);
}

static void stale_data_is_what_this_input_has_freed(void **state)
{
    for (int input = 0; input < 2; input++) {
        inject("fill=stale");
        assert_in_range(value_of(fresh_number()), 1, 99);
        assert_success(cudaFree(rig_upload(&(int){1234}, sizeof(int))));
        assert_success(cudaFree(rig_upload(bytes, SIZE)));
        assert_int_equal(value_of(fresh_number()), 1234);
    }
}

// Memory is given back and taken again while work on it is still queued. A fill at the time of
// the call would destroy the first number, and one that came late the second.
static void a_fill_keeps_to_the_order_of_the_stream(void **state)
{
    static const char *const fills[] = {"fill=junk", "fill=nan", "fill=stale"};
    for (size_t round = 0; round < 2 * COUNT_OF(fills); round++) {
        inject(fills[round / 2]);
        cudaStream_t stream = new_stream(0);
        int *kept = rig_managed(3 * sizeof *kept), *pool = new_number();
        for (int use = 0; use < 3; use++) {
            int *number = round % 2 ? quench_name_piece(pool, sizeof *pool, "number", 0) : NULL;
            if (!number)
                assert_success(cudaMallocAsync((void **)&number, sizeof *number, stream));
            if (use < 2) {
                assert_success(cudaMemsetAsync(number, 0, sizeof *number, stream));
                append(stream, number, 7 + use);
            }
            assert_success(
                cudaMemcpyAsync(kept + use, number, sizeof *kept, cudaMemcpyDefault, stream));
            if (round % 2)
                quench_release_piece(number);
            else
                assert_success(cudaFreeAsync(number, stream));
        }
        assert_success(cudaDeviceSynchronize());
        assert_true(kept[0] == 7 && kept[1] == 8);
        const int fresh[] = {(int)0xA5A5A5A5, (int)0xA5A5A5A5, -1, -1, 24, 8};
        assert_int_equal(kept[2], fresh[round]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_moves_between_streams_and_never_within_one),
        cmocka_unit_test(a_delayed_copy_is_still_waited_for),
        cmocka_unit_test(copies_and_fills_are_cut_short_or_corrupted),
        cmocka_unit_test(one_bit_flips_in_memory_or_in_a_result),
        cmocka_unit_test(a_fill_can_be_meant_for_one_call),
        cmocka_unit_test(stale_data_is_what_this_input_has_freed),
        cmocka_unit_test(a_fill_keeps_to_the_order_of_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
