#include "tests/vgpu/rig.h"

#include "core/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LANES 32
#define SIZE (LANES * sizeof(int))

kernel adding, doubling, branching, indexing, counting, contributing, printing, shared_sum,
    local_sum, heap_sum, warp_sum, voting, calling, bit_fields, copy_by_vectors, copy_by_bytes,
    copy_through_tile, copy_through_lanes, copy_asynchronously, copy_through_call, partial_tile,
    probe, touch_sparsely;

#define LAST_NUMBER "124 bytes into allocation 1 (128 bytes)"
#define STORED "a value computed from it is stored to global memory"

static const struct pair {
    kernel *function;
    const char *signature, *where, *how;
    const char *use; // if that is another statement
} pairs[] = {
    {adding, "adding:in[LANE]+=LANE;", LAST_NUMBER, STORED, NULL},
    {doubling, "doubling:out[LANE]=in[LANE]*2;", LAST_NUMBER, STORED, NULL},
    {branching, "branching:int value=in[LANE];", LAST_NUMBER, "decides a branch", "for (int i"},
    {indexing, "indexing:int bin=in[LANE]>>27&15;", LAST_NUMBER, "forms an address", "out[bin]"},
    {counting, "counting:atomicAdd(&in[LANE],1);", LAST_NUMBER, "atomic", NULL},
    {contributing, "contributing:atomicMax(out,in[LANE]);", LAST_NUMBER, "atomic", NULL},
    {printing, "printing:printf(", LAST_NUMBER, "printed", NULL},
    {shared_sum, "shared_sum:values[LANE]+=values[LANE+half];",
     "124 bytes into the shared variable values", STORED, "out[LANE] = values[0]"},
    {local_sum, "local_sum:out[LANE]=own[LANE]+1;", "local arrays", STORED, NULL},
    {heap_sum, "heap_sum:out[0]=block[31]+1;", "124 bytes into allocation 3", STORED, NULL},
    {warp_sum, "warp_sum:int sum=in[LANE];", LAST_NUMBER, STORED, "out[0] = sum"},
    {voting, "voting:unsigned votes=", LAST_NUMBER, STORED, "out[LANE] ="},
    {calling, "calling:int value=in[LANE];", LAST_NUMBER, STORED, "successor(value)"},
    {bit_fields, "bit_fields:out[LANE]=flags->low+1;", "252 bytes into allocation 2", STORED, NULL},
};

static char *in, *out;

static char *allocate(size_t size, size_t set)
{
    void *memory;
    assert_int_equal(cudaMalloc(&memory, size), cudaSuccess);
    assert_int_equal(cudaMemset(memory, 0, set), cudaSuccess);
    return memory;
}

// A faulty run lacks one byte of `in`.
static void begin(struct environment environment, bool faulty)
{
    rig_begin(environment);
    in = allocate(SIZE, SIZE - faulty);
    out = allocate(2 * SIZE, SIZE);
}

static void run(kernel *function, int count)
{
    assert_int_equal(LAUNCH(function, 1, LANES, &in, &out, &count), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}

static void assert_warned(const char *message)
{
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    assert_int_equal(heard.findings, 1);
    assert_int_equal(heard.finding.kind, KIND_UNINITIALIZED);
    assert_int_equal(heard.finding.severity, SEVERITY_WARNING);
    assert_contains(heard.finding.message, message);
}

static void use_byte(const char *bytes, long long at)
{
    int *result = rig_managed(sizeof *result);
    assert_int_equal(LAUNCH(probe, 1, 1, &bytes, &result, &at), cudaSuccess);
}

static void assert_first_unset(const char *bytes, long long at)
{
    use_byte(bytes, at - 1);
    assert_clean();
    use_byte(bytes, at);
    assert_warned(STORED);
}

static void tells_the_faulty_from_the_mended(void **state)
{
    (void)state;
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        for (enum fill fill = 0; fill < FILL_COUNT; fill++) {
            begin((struct environment){.fill = fill}, false);
            run(pair->function, LANES);
            assert_clean();
            begin((struct environment){.fill = fill}, true);
            run(pair->function, LANES - 1);
            assert_warned(pair->how);
            assert_contains(heard.finding.signature, pair->signature);
            assert_contains(heard.finding.message, pair->where);
            if (pair->use)
                assert_contains(heard.finding.other_statement, pair->use);
            else
                assert_null(heard.finding.other_statement);
        }
}

static void kernels_copy_what_is_unset_by_byte(void **state)
{
    (void)state;
    kernel *const copiers[] = {copy_by_vectors,    copy_by_bytes,       copy_through_tile,
                               copy_through_lanes, copy_asynchronously, copy_through_call};
    for (size_t i = 0; i < COUNT_OF(copiers); i++) {
        begin((struct environment){0}, true);
        run(copiers[i], LANES);
        assert_first_unset(out, SIZE - 1);
    }
}

static void copy(char *from, char *to)
{
    assert_int_equal(LAUNCH(copy_by_vectors, 1, LANES, &from, &to, &(int){LANES}), cudaSuccess);
}

// Gives the number of findings so far.
static size_t use_all(kernel *function, char *numbers)
{
    char *results = allocate(SIZE, SIZE);
    assert_int_equal(LAUNCH(function, 1, LANES, &numbers, &results, &(int){LANES}), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    return heard.findings;
}

static void copies_of_one_unset_value_give_one_warning(void **state)
{
    (void)state;
    for (int input = 0; input < 2; input++) {
        begin((struct environment){0}, true);
        char *further = allocate(SIZE, 0), *moved = allocate(SIZE, 0);
        run(copy_through_lanes, LANES);
        copy(out, further);
        cudaMemcpy(moved, further, SIZE, cudaMemcpyDeviceToDevice);
        assert_int_equal(use_all(doubling, out), 1);
        assert_int_equal(use_all(branching, further), 1);
        assert_int_equal(use_all(indexing, moved), 1);
    }
}

static void a_copy_hides_no_other_unset_value(void **state)
{
    (void)state;
    begin((struct environment){0}, true);
    copy(in, out);
    assert_int_equal(use_all(doubling, out), 1);
    // The part of that buffer which nothing has written; and another one through the same copier.
    assert_int_equal(use_all(branching, out + SIZE), 2);
    char *other = allocate(SIZE, SIZE - 1), *its_copy = allocate(SIZE, 0);
    copy(other, its_copy);
    assert_int_equal(use_all(indexing, its_copy), 3);
    // Fresh memory where the first copy lay.
    cudaFree(out);
    assert_int_equal(use_all(contributing, allocate(2 * SIZE, SIZE - 1)), 4);
}

static void dropped_results_are_no_finding(void **state)
{
    (void)state;
    begin((struct environment){0}, true);
    run(partial_tile, LANES - 1);
    assert_clean();
    run(partial_tile, LANES);
    assert_warned(LAST_NUMBER);
}

static void transfers_copy_what_is_unset_by_byte(void **state)
{
    (void)state;
    begin((struct environment){0}, true);
    cudaMemcpy(out, in + 8, SIZE - 8, cudaMemcpyDeviceToDevice);
    assert_first_unset(out, SIZE - 9);

    begin((struct environment){0}, true);
    cudaMemcpy2D(out, 16, in + 24, 32, 8, 4, cudaMemcpyDeviceToDevice);
    use_byte(out, 3 * 16 + 8);
    assert_first_unset(out, 3 * 16 + 7);

    begin((struct environment){0}, false);
    cudaMemcpyPeer(out + SIZE, 0, in, 0, 5);
    cudaMemcpy(out + SIZE + 5, "set", 3, cudaMemcpyHostToDevice);
    assert_first_unset(out, SIZE + 8);
}

static void a_download_needs_one_set_byte(void **state)
{
    (void)state;
    char host[SIZE];
    begin((struct environment){0}, false);
    cudaMemcpy(host, out + SIZE - 1, SIZE, cudaMemcpyDeviceToHost);
    cudaMemcpy(in, out + SIZE, SIZE, cudaMemcpyDeviceToDevice);
    assert_clean();
    cudaMemcpy(host, out + SIZE, 4, cudaMemcpyDeviceToHost);
    assert_warned("4 bytes of which none was ever set, 128 bytes into allocation 2");
}

static void what_the_host_can_write_counts_as_set(void **state)
{
    (void)state;
    begin((struct environment){0}, true);
    void *pinned;
    assert_int_equal(cudaMallocHost(&pinned, SIZE), cudaSuccess);
    out = pinned;
    run(copy_by_vectors, LANES);
    out[SIZE - 1] = 1;
    use_byte(out, SIZE - 1);
    assert_clean();
}

static void can_be_switched_off(void **state)
{
    (void)state;
    begin((struct environment){0}, true);
    cudaDeviceSynchronize();
    quench_control_1.set_checks(USUAL_CHECKS & ~CHECK_BIT(CHECK_UNINITIALIZED));
    run(doubling, LANES);
    cudaMemset(in, 0, SIZE);
    assert_clean();
    quench_control_1.set_checks(USUAL_CHECKS);
    run(doubling, LANES);
    assert_clean();
}

static size_t resident_size(void)
{
    struct buffer text = {0};
    struct error error;
    assert_true(file_read("/proc/self/statm", 4096, &text, &error));
    size_t pages = strtoul(strchr(buffer_text(&text), ' '), NULL, 10);
    buffer_free(&text);
    return pages * (size_t)getpagesize();
}

static void takes_room_only_for_what_is_touched(void **state)
{
    (void)state;
    const size_t size = (size_t)8 << 30;
    const uint8_t fills[FILL_COUNT] = {[FILL_JUNK] = 0xA5, [FILL_NAN] = 0xFF};
    for (enum fill fill = 0; fill < FILL_COUNT; fill++) {
        rig_begin((struct environment){.fill = fill});
        char *data = allocate(size, size / 2 + 1);
        long long step = size / sizeof(int) / (64 * LANES) - 1000;
        LAUNCH(touch_sparsely, 64, LANES, &data, &step);
        uint8_t bytes[2];
        cudaMemcpy(bytes, data + size / 2, sizeof bytes, cudaMemcpyDeviceToHost);
        assert_memory_equal(bytes, ((uint8_t[]){0, fills[fill]}), sizeof bytes);
        assert_first_unset(data, size / 2 + 1);
        assert_in_range(resident_size(), 1, 1 << 30);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_the_faulty_from_the_mended),
        cmocka_unit_test(kernels_copy_what_is_unset_by_byte),
        cmocka_unit_test(copies_of_one_unset_value_give_one_warning),
        cmocka_unit_test(a_copy_hides_no_other_unset_value),
        cmocka_unit_test(dropped_results_are_no_finding),
        cmocka_unit_test(transfers_copy_what_is_unset_by_byte),
        cmocka_unit_test(a_download_needs_one_set_byte),
        cmocka_unit_test(what_the_host_can_write_counts_as_set),
        cmocka_unit_test(can_be_switched_off),
        cmocka_unit_test(takes_room_only_for_what_is_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
