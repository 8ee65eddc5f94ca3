// Data races among the threads of one grid. Each access is compared with the records in its cells
// (shadow.h), and conflicts with those that are neither before it (order.h) nor atomic with it.
#pragma once

#include "vgpu/checks/footprint.h"
#include "vgpu/device/block.h"

// The shadow and the order of a grid.
struct watch;

// NULL if the kernel's translation tells of no accesses. The others take that too.
struct watch *watch_create(const struct kernel *kernel, uint64_t block_count);
void watch_destroy(struct watch *watch);

void watch_start_block(struct watch *watch, struct resident *resident, uint64_t number);
void watch_leave_resident(struct resident *resident);

// For memory that a thread frees, and that another may be given.
void watch_forget(const struct thread *thread, const void *host, size_t size);

// Once the grid has ended. The shadow goes with it.
struct footprint watch_take_footprint(struct watch *watch);

// After each access. `address` is 0 where the translation knew the place in shared memory. `before`
// holds what a store has replaced, and is NULL for a load. Unset bytes equal no value.
void race_observe(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                  const uint8_t *before, bool was_unset);

// The same for a plain load, which most accesses are.
void race_observe_load(struct thread *thread, uint32_t site, uint64_t address, const uint8_t *at,
                       uint32_t size);
