// Thrust, CUB and cooperative groups against the host.
#include "core/random.h"
#include "tests/vgpu/rig.h"
#include "tests/vgpu/toolkit.h"

#include <stdlib.h>
#include <string.h>

// Several tiles of each algorithm that spans the device.
#define MANY (100 * TILE)
#define FEW (2 * TILE)

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void sort(const int *in, int *out, int count)
{
    qsort(memcpy(out, in, count * sizeof *in), count, sizeof *in, compare);
}

static void negate(const int *in, int *out, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = -in[i];
}

static void scan(const int *in, int *out, int count)
{
    for (int i = 0, sum = 0; i < count; i++)
        out[i] = sum += in[i];
}

static void odd_scan(const int *in, int *out, int count)
{
    int sums[2] = {0};
    for (int i = 0; i < count; i++)
        out[i] = sums[in[i] & 1] += in[i];
}

static void total(const int *in, int *out, int count)
{
    scan(in, out, count);
    for (int i = 0; i < count; i++)
        out[i] = out[count - 1];
}

static void reverse(const int *in, int *out, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = in[count - 1 - i];
}

// The host's algorithm takes the values in runs of `run`.
static struct row {
    const char *name;
    algorithm *device, *host;
    int count, run;
} rows[] = {
#define ROW(device, ...)             \
    {                                \
#device, device, __VA_ARGS__ \
    }
    ROW(thrust_sort, sort, MANY, MANY),      ROW(thrust_negate, negate, MANY, MANY),
    ROW(cub_device_scan, scan, MANY, MANY),  ROW(cub_block_sort, sort, FEW, TILE),
    ROW(cub_block_scan, scan, FEW, TILE),    ROW(cub_warp_scan, scan, FEW, 16),
    ROW(groups_tile_total, total, FEW, 8),   ROW(groups_large_tile_total, total, FEW, 64),
    ROW(groups_odd_scan, odd_scan, FEW, 32), ROW(barrier_reverse, reverse, FEW, TILE),
#ifndef DEBUG_BUILD // Under -G these take clang as long as all the rest.
    ROW(thrust_total, total, MANY, MANY),    ROW(groups_reverse, reverse, FEW, TILE),
#endif
};

static void agrees_with_the_host(void **state)
{
    static int expected[MANY];
    const struct row *row = *state;
    for (uint64_t seed = 0; seed < 3; seed++) {
        rig_begin((struct environment){seed});
        size_t size = row->count * sizeof(int);
        int *in = rig_managed(size), *out = rig_managed(size);
        struct random random = {seed + 1};
        for (int i = 0; i < row->count; i++)
            in[i] = (int)random_below(&random, 20000) - 10000;
        for (int i = 0; i < row->count; i += row->run)
            row->host(in + i, expected + i, row->run);
        row->device(in, out, row->count);
        assert_clean();
        assert_memory_equal(out, expected, size);
    }
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        tests[i] =
            (struct CMUnitTest){rows[i].name, agrees_with_the_host, .initial_state = &rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
