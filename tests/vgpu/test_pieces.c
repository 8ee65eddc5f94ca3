// Pieces that are named with <quench/pieces.h>. Each fault follows the same steps done right.
#include "tests/vgpu/pieces.h"

#include "core/random.h"

#include <quench/pieces.h>
#include <stdlib.h>
#include <string.h>

static const unsigned placings[] = {0, QUENCH_IN_PLACE};

#define EACH_PLACING(placing) \
    for (const unsigned *placing = placings; placing < placings + 2; placing++) // NOLINT

static void a_block_has_bounds(void **state)
{
    static const struct {
        long index;
        const char *words;
    } faults[] = {{10, "0 bytes past the end of the piece \"hits\" of allocation 1 (40 bytes)"},
                  {-1, "4 bytes before the piece \"hits\""},
                  {200, "760 bytes past the end of the piece \"hits\""}};
    EACH_PLACING(placing)
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        char *memory = begin_with_pool() + 260;
        void *hits = quench_name_piece(memory, 40, "hits", QUENCH_BLOCK | *placing);
        assert_int_equal(hits == memory, *placing == QUENCH_IN_PLACE);
        store(hits, 0, 10);
        assert_int_equal(fetch(memory, 9), 109);
        assert_clean();
        store(hits, faults[i].index, 1);
        assert_found(KIND_OUT_OF_BOUNDS, faults[i].words);
    }
}

static void copies_and_fills_keep_to_a_block(void **state)
{
    char bytes[41] = {0};
    EACH_PLACING(placing)
    {
        void *hits = quench_name_piece(begin_with_pool(), 40, "hits", *placing);
        cudaMemset(hits, 0, 40);
        cudaMemcpy(bytes, hits, 40, cudaMemcpyDeviceToHost);
        assert_clean();
        assert_int_equal(cudaMemset(hits, 0, 41), cudaErrorInvalidValue);
        assert_found(KIND_OUT_OF_BOUNDS, "across the end of the piece \"hits\"");
        cudaMemcpy(bytes, hits, 41, cudaMemcpyDeviceToHost);
        assert_found(KIND_OUT_OF_BOUNDS, "across the end of the piece \"hits\"");
        quench_release_piece(hits);
        cudaMemcpy(hits, bytes, 4, cudaMemcpyHostToDevice);
        assert_found(KIND_USE_AFTER_FREE, "into the released piece \"hits\"");
    }
}

// Far more of them than stay known for their names alone.
static void queued_work_outlives_a_release(void **state)
{
    EACH_PLACING(placing)
    {
        char *pool = begin_with_pool();
        int *results = rig_managed(1000 * sizeof *results);
        void *block = NULL;
        for (long i = 0; i < 1000; i++) {
            int *result = &results[i];
            block = quench_name_piece(pool, 4 * (size_t)(1 + i % 32), "hits", *placing);
            store(block, 0, (unsigned)(1 + i % 32));
            LAUNCH(get, 1, 1, &block, &(long){i % 32}, &result);
            assert_ptr_equal(quench_release_piece(block), pool);
        }
        assert_clean();
        for (int i = 0; i < 1000; i++)
            assert_int_equal(results[i], 100 + i % 32);
        store(block, 0, 1);
        assert_found(KIND_USE_AFTER_FREE, "0 bytes into the released piece \"hits\"");
    }
}

static void queued_work_gains_nothing_from_a_later_piece(void **state)
{
    char *pool = begin_with_pool();
    store(quench_name_piece(pool, 40, "hits", QUENCH_IN_PLACE), 10, 1);
    quench_name_piece(pool + 40, 40, "tracks", QUENCH_IN_PLACE);
    assert_found(KIND_OUT_OF_BOUNDS, "past the end of the piece \"hits\"");
}

static void a_stale_pointer_does_not_reach_the_next_owner(void **state)
{
    char *pool = begin_with_pool();
    void *stale = quench_name_piece(pool, 40, "hits", QUENCH_BLOCK);
    for (int i = 0; i < 500; i++)
        quench_release_piece(i ? quench_name_piece(pool, 40, "tracks", QUENCH_BLOCK) : stale);
    store(quench_name_piece(pool, 40, "tracks", QUENCH_BLOCK), 0, 1);
    assert_clean();
    store(stale, 0, 1);
    assert_found(KIND_USE_AFTER_FREE, "the released piece \"hits\"");
}

static void a_block_loses_its_content_and_a_column_keeps_it(void **state)
{
    char *pool = begin_with_pool();
    store(pool, 0, 32);
    void *block = quench_name_piece(pool, 40, "block", QUENCH_BLOCK);
    void *column = quench_name_piece(pool + 40, 40, "column", QUENCH_COLUMN);
    assert_int_equal(fetch(block, 9), (int)0xA5A5A5A5);
    assert_int_equal(fetch(column, 0), 110);

    // What the allocator writes by its own pointer stays.
    block = quench_name_piece(pool + 80, 40, "zeros", QUENCH_BLOCK);
    cudaMemset(pool, 0, POOL_SIZE);
    assert_int_equal(fetch(block, 9), 0);
}

static void a_block_is_unset_for_its_next_owner_alone(void **state)
{
    EACH_PLACING(placing)
    {
        char *pool = begin_with_pool();
        int *block = quench_name_piece(pool, 40, "hits", *placing);
        store(block, 0, 10);
        LAUNCH(twice, 1, 1, &block);
        block = quench_name_piece(quench_release_piece(block), 40, "tracks", *placing);
        store(block, 0, 1);
        int *column = quench_name_piece(block, 20, "eta", QUENCH_COLUMN | *placing);
        LAUNCH(twice, 1, 1, &column);
        assert_clean();
        LAUNCH(twice, 1, 1, &(int *){column + 1});
        assert_found(KIND_UNINITIALIZED, "4 bytes into the piece \"eta\"");
    }
}

static void a_race_is_seen_through_both_addresses(void **state)
{
    char *pool = begin_with_pool();
    int *column = quench_name_piece(pool + 64, 40, "x", QUENCH_COLUMN);
    LAUNCH(put_both, 1, 2, &(char *){pool + 64}, &(int *){column + 1});
    assert_clean();
    LAUNCH(put_both, 1, 2, &(char *){pool + 68}, &(int *){column + 1});
    assert_found(KIND_RACE, "byte 4 of the piece \"x\"");
}

static void an_overrun_of_a_column_does_not_land_in_the_next(void **state)
{
    char *block = quench_name_piece(begin_with_pool() + 256, 80, "hits", QUENCH_BLOCK);
    void *x = quench_name_piece(block, 40, "x", QUENCH_COLUMN);
    void *y = quench_name_piece(block + 40, 40, "y", QUENCH_COLUMN);
    assert_ptr_equal(quench_name_piece(block, 40, "x", QUENCH_COLUMN), x);
    store(x, 0, 10);
    store(y, 0, 10);
    int whole[20];
    cudaMemcpy(whole, block, sizeof whole, cudaMemcpyDeviceToHost);
    assert_int_equal(whole[9], 109);
    assert_int_equal(whole[10], 100);
    store(block, 0, 20);
    assert_clean();
    store(x, 0, 11);
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the piece \"x\"");
}

static void pieces_end_with_the_memory_around_them(void **state)
{
    for (int way = 0; way < 3; way++) {
        char *pool = begin_with_pool();
        char *block = quench_name_piece(pool, 80, "hits", QUENCH_BLOCK);
        void *y = quench_name_piece(block + 40, 40, "y", QUENCH_COLUMN);
        store(y, 0, 1);
        if (way == 0)
            quench_release_piece(block);
        else if (way == 1)
            quench_name_piece(pool + 79, 1, "flag", QUENCH_BLOCK);
        else
            cudaFree(pool);
        if (way)
            assert_ptr_equal(quench_release_piece(block), pool);
        assert_clean();
        store(y, 0, 1);
        assert_found(KIND_USE_AFTER_FREE, "the released piece \"y\"");
    }
}

static void pinned_columns_stay_in_place(void **state)
{
    char *device = begin_with_pool(), *host;
    cudaMallocHost((void **)&host, 256);
    assert_ptr_equal(quench_name_piece(host, 192, "hits", QUENCH_BLOCK), host);
    for (size_t i = 0; i < 3; i++)
        assert_ptr_equal(quench_name_piece(host + 64 * i, 40, &"xyz"[i], QUENCH_COLUMN),
                         host + 64 * i);
    memset(host, 1, 192);
    cudaMemcpy(device, host, 192, cudaMemcpyDefault);
    cudaMemcpy(device, host + 64, 128, cudaMemcpyDefault);
    cudaMemcpy2D(device, 64, host, 64, 40, 3, cudaMemcpyDefault);
    store(host + 64, 0, 10);
    assert_clean();
    assert_int_equal(host[0], 1);

    cudaMemcpy(device, host + 64, 44, cudaMemcpyDefault);
    assert_found(KIND_OUT_OF_BOUNDS, "across the end of the piece \"yz\"");
    cudaMemcpy(device, host, 196, cudaMemcpyDefault);
    assert_found(KIND_OUT_OF_BOUNDS, "across the end of the piece \"hits\"");
    store(host + 128, 0, 11);
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the piece \"z\"");
}

static void a_piece_keeps_its_alignment(void **state)
{
    EACH_PLACING(placing)
    {
        char *odd = quench_name_piece(begin_with_pool() + 4, 2000, "odd", *placing);
        LAUNCH(put_wide, 1, 1, &(char *){odd + 1996}, &(char *){odd + 44});
        assert_clean();
        LAUNCH(put_wide, 1, 1, &(char *){odd + 1996}, &(char *){odd + 48});
        assert_found(KIND_MISALIGNED, "not a multiple of 16");

        odd = quench_name_piece(begin_with_pool() + 4, 2000, "odd", *placing);
        LAUNCH(put_wide, 1, 1, &(char *){odd + 1996}, &(char *){odd - 4});
        assert_found(KIND_OUT_OF_BOUNDS, "4 bytes before the piece \"odd\"");
    }
}

static void a_piece_may_be_large(void **state)
{
    char *pool;
    long cells = 1L << 27;
    begin_with_pool();
    cudaMalloc((void **)&pool, 1 << 30);
    void *large = quench_name_piece(pool + 100, (size_t)cells * 4, "large", QUENCH_BLOCK);
    store(large, cells - 2, 2);
    assert_int_equal(fetch(pool + 100, cells - 1), 101);
    assert_clean();
    store(large, cells - 2, 3);
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the piece \"large\"");
}

static void an_empty_piece_holds_nothing(void **state)
{
    EACH_PLACING(placing)
    {
        char *pool = begin_with_pool();
        void *full = quench_name_piece(pool, 40, "full", *placing);
        assert_ptr_equal(quench_release_piece(quench_name_piece(pool, 0, "none", *placing)), pool);
        store(full, 0, 10);
        assert_clean();
    }
    store(quench_name_piece(begin_with_pool() + POOL_SIZE, 0, "none", QUENCH_COLUMN), 0, 1);
    assert_found(KIND_OUT_OF_BOUNDS, "the piece \"none\" of allocation 1 (0 bytes)");
}

static void misuse_is_found(void **state)
{
    EACH_PLACING(placing)
    {
        char *pool = begin_with_pool();
        char *block = quench_name_piece(pool + 256, 80, "hits", *placing);
        assert_ptr_equal(quench_name_piece(block + 40, 41, "y", QUENCH_COLUMN), block + 40);
        assert_found(KIND_OUT_OF_BOUNDS, "41 bytes, across the end of the piece \"hits\"");
        quench_name_piece(pool + 512, SIZE_MAX, NULL, *placing);
        assert_found(KIND_OUT_OF_BOUNDS, "across the end of allocation 1");
        assert_int_equal(cudaFree(block), cudaErrorInvalidValue);
        assert_found(KIND_ILLEGAL_ADDRESS, "not the start of an allocation");
        quench_release_piece(block);
        assert_clean();
        assert_ptr_equal(quench_release_piece(block), pool + 256);
        assert_found(KIND_USE_AFTER_FREE, "\"hits\" of allocation 1 is released a second time");
        assert_ptr_equal(quench_name_piece(pool, 4, "", 4), pool);
        assert_int_equal(heard.refusals, 1);
    }
}

static void other_memory_is_left_alone(void **state)
{
    char bytes[8];
    begin_with_pool();
    assert_ptr_equal(quench_name_piece(bytes, sizeof bytes, "stack", QUENCH_BLOCK), bytes);
    assert_ptr_equal(quench_release_piece(bytes), bytes);
    assert_null(quench_release_piece(quench_name_piece(NULL, 8, "failed", QUENCH_BLOCK)));
    assert_clean();
}

static void addresses_repeat_whatever_the_cache_holds(void **state)
{
    void *first = quench_name_piece(begin_with_pool(), 40, "hits", QUENCH_BLOCK), *other;
    void *pool = quench_release_piece(first);
    quench_control_1.begin_input(&(struct environment){0});
    cudaMalloc(&other, 8);
    assert_ptr_equal(quench_name_piece(pool, 40, "hits", QUENCH_BLOCK), first);
    assert_true(labs((char *)first - (char *)pool) > 1L << 40);
}

static void pieces_beyond_the_limit_stay_in_place(void **state)
{
    char *pool, *last = NULL;
    begin_with_pool();
    cudaMalloc((void **)&pool, 160000);
    for (size_t i = 0; i < 20000; i++)
        last = quench_name_piece(pool + 8 * i, 4, "cell", QUENCH_BLOCK);
    assert_ptr_equal(last, pool + 159992);
    store(last, 0, 1);
    assert_clean();
    store(last, 1, 1);
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the piece \"cell\"");
}

// Against a map of who owns each byte.
static void random_blocks_hold_exactly_their_bytes(void **state)
{
    struct random random = {1};
    char *pool = begin_with_pool();
    size_t sizes[64] = {0};
    quench_release_piece(quench_name_piece(pool, 1, "first", QUENCH_IN_PLACE));
    for (int step = 0; step < 3000; step++) {
        size_t cell = random_below(&random, COUNT_OF(sizes)), size = 1 + random_below(&random, 64);
        if (sizes[cell])
            quench_release_piece(pool + 64 * cell);
        else
            quench_name_piece(pool + 64 * cell, size, "cell", QUENCH_IN_PLACE);
        sizes[cell] = sizes[cell] ? 0 : size;

        size_t at = random_below(&random, POOL_SIZE - 4);
        bool held = at % 64 + 4 <= sizes[at / 64];
        heard.findings = 0;
        assert_int_equal(cudaMemsetAsync(pool + at, 0, 4, NULL) == cudaSuccess, held);
        assert_int_equal(heard.findings, !held);
        if (!random_below(&random, 400))
            assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    }
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}

static void constant_memory_is_only_read(void **state)
{
    int *gains = (begin_with_pool(), address_of_gains()), *result = rig_managed(sizeof *result);
    cudaMemcpy(gains + 2, &(int){7}, sizeof(int), cudaMemcpyHostToDevice);
    LAUNCH(scale_gain, 1, 1, &result, &(long){2});
    assert_clean();
    assert_int_equal(*result, 7);
    LAUNCH(get, 1, 1, &gains, &(long){2}, &result);
    assert_clean();

    // It has read all of them by then.
    LAUNCH(scale_gain, 1, 1, &gains, &(long){2});
    assert_found(KIND_ILLEGAL_ADDRESS, "in the variable gains, which is constant");
    begin_with_pool();
    LAUNCH(scale_gain, 1, 1, &(void *){rig_managed(4)}, &(long){16});
    assert_found(KIND_OUT_OF_BOUNDS, "0 bytes past the end of the variable gains");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_has_bounds),
        cmocka_unit_test(copies_and_fills_keep_to_a_block),
        cmocka_unit_test(queued_work_outlives_a_release),
        cmocka_unit_test(queued_work_gains_nothing_from_a_later_piece),
        cmocka_unit_test(a_stale_pointer_does_not_reach_the_next_owner),
        cmocka_unit_test(a_block_loses_its_content_and_a_column_keeps_it),
        cmocka_unit_test(a_block_is_unset_for_its_next_owner_alone),
        cmocka_unit_test(a_race_is_seen_through_both_addresses),
        cmocka_unit_test(an_overrun_of_a_column_does_not_land_in_the_next),
        cmocka_unit_test(pieces_end_with_the_memory_around_them),
        cmocka_unit_test(pinned_columns_stay_in_place),
        cmocka_unit_test(a_piece_keeps_its_alignment),
        cmocka_unit_test(a_piece_may_be_large),
        cmocka_unit_test(an_empty_piece_holds_nothing),
        cmocka_unit_test(misuse_is_found),
        cmocka_unit_test(other_memory_is_left_alone),
        cmocka_unit_test(addresses_repeat_whatever_the_cache_holds),
        cmocka_unit_test(pieces_beyond_the_limit_stay_in_place),
        cmocka_unit_test(random_blocks_hold_exactly_their_bytes),
        cmocka_unit_test(constant_memory_is_only_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
