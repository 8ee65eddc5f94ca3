// Kernels of other shapes than the pipeline's, for both builds.
#pragma once

#include "kernels/runtime/queue.h"

#include <stdint.h>

BEGIN_C_DECLARATIONS

// Each works on `count` values in device memory, a multiple of 1,024, and writes as many.
void queue_divergent(struct queue *queue, const uint32_t *values, uint32_t *results,
                     uint32_t count);
void queue_barrier_heavy(struct queue *queue, const uint32_t *values, uint32_t *results,
                         uint32_t count);
void queue_memory_bound(struct queue *queue, const uint32_t *values, uint32_t *results,
                        uint32_t count);

END_C_DECLARATIONS
