#include "kernels/runtime/scan.h"

#define VALUES_PER_THREAD 16

KERNEL scan_counts(uint32_t *values, uint32_t count)
{
    uint32_t total = block_scan(values, count);
    if (threadIdx.x == 0)
        values[count] = total;
}

void queue_scan(struct queue *queue, uint32_t *values, uint32_t count)
{
    LAUNCH(queue, scan_counts, 1, threads_for(count / VALUES_PER_THREAD, 1024), values, count);
}
