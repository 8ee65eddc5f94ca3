// What the tests of both kinds of annotation do with the kernels of pieces.cu.
#pragma once

#include "tests/vgpu/rig.h"

extern kernel put, get, count, twice, put_both, put_wide, scale_gain;
int *address_of_gains(void);

#define POOL_SIZE 4096

static inline char *begin_with_pool(void)
{
    void *pool;
    rig_begin((struct environment){.fill = FILL_JUNK});
    assert_int_equal(cudaMalloc(&pool, POOL_SIZE), cudaSuccess);
    return pool;
}

// Queues stores of 100, 101 and so on.
static inline void store(void *cells, long first, unsigned number)
{
    assert_int_equal(LAUNCH(put, 1, number, &cells, &first, &(int){100}), cudaSuccess);
}

static inline int fetch(const void *cells, long index)
{
    int value;
    assert_int_equal(
        cudaMemcpy(&value, (const int *)cells + index, sizeof value, cudaMemcpyDefault),
        cudaSuccess);
    return value;
}

#define assert_found(expected, words)                     \
    do {                                                  \
        cudaDeviceSynchronize();                          \
        cudaGetLastError();                               \
        assert_int_equal(heard.findings, 1);              \
        assert_contains(heard.finding.message, words);    \
        assert_int_equal(heard.finding.kind, (expected)); \
        heard.findings = 0;                               \
    } while (0)
