#include "tests/bench/shapes.h"

#include "kernels/runtime/portable.h"

#define THREADS 256U
#define TILE 512U

// No two lanes take the same way, or as long.
KERNEL count_collatz_steps(const uint32_t *values, uint32_t *results, uint32_t count)
{
    FOR_EACH_IN_GRID (item, count) {
        uint32_t steps = 0;
        for (uint64_t value = values[item] % 4096 + 1; value != 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        results[item] = steps;
    }
}

// A bitonic network: 45 barriers, with one exchange for each thread between them.
KERNEL sort_tiles(const uint32_t *values, uint32_t *results)
{
    __shared__ uint32_t tile[TILE];
    FOR_EACH_IN_BLOCK (item, TILE)
        tile[item] = values[blockIdx.x * TILE + item];
    ROLLED
    for (uint32_t run = 2; run <= TILE; run *= 2) {
        ROLLED
        for (uint32_t distance = run / 2; distance > 0; distance /= 2) {
            __syncthreads();
            FOR_EACH_IN_BLOCK (pair, TILE / 2) {
                uint32_t low = 2 * pair - (pair & (distance - 1));
                uint32_t first = tile[low], second = tile[low + distance];
                if ((first > second) == !(low & run)) {
                    tile[low] = second;
                    tile[low + distance] = first;
                }
            }
        }
    }
    __syncthreads();
    FOR_EACH_IN_BLOCK (item, TILE)
        results[blockIdx.x * TILE + item] = tile[item];
}

// By tiles, so that the serial build too goes through memory in order.
KERNEL smooth(const uint32_t *values, uint32_t *results, uint32_t count)
{
    FOR_EACH_IN_BLOCK (place, TILE) {
        uint32_t item = blockIdx.x * TILE + place;
        results[item] =
            values[item - (item > 0)] + 2 * values[item] + values[item + (item + 1 < count)];
    }
}

void queue_divergent(struct queue *queue, const uint32_t *values, uint32_t *results, uint32_t count)
{
    LAUNCH(queue, count_collatz_steps, count / THREADS, THREADS, values, results, count);
}

void queue_barrier_heavy(struct queue *queue, const uint32_t *values, uint32_t *results,
                         uint32_t count)
{
    LAUNCH(queue, sort_tiles, count / TILE, THREADS, values, results);
}

void queue_memory_bound(struct queue *queue, const uint32_t *values, uint32_t *results,
                        uint32_t count)
{
    LAUNCH(queue, smooth, count / TILE, THREADS, values, results, count);
}
