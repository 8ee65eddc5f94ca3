#include "vgpu/device/grid.h"

#include "core/memory.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/counts.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/livelock.h"
#include "vgpu/checks/pooling.h"
#include "vgpu/checks/race.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/block.h"
#include "vgpu/device/memory.h"

#include <assert.h>
#include <fenv.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

// Steps before another block, and before another stream, gets a turn.
#define BLOCK_SLICE (1U << 18)
#define PREEMPTIVE_BLOCK_SLICE (1U << 8)
#define COOPERATIVE_BLOCK_SLICE (1U << 10)
#define GRID_SLICE (1U << 22)

#define WORKSPACE_SIZE 8

// A seed shuffles blocks only within groups that can be resident together, since scans count on
// the blocks before theirs having been started.
#define SHUFFLED_BLOCKS (MAX_RESIDENT_BLOCKS / 2)

struct device device = {.checks = USUAL_CHECKS, .step_budget = DEFAULT_STEP_BUDGET, .count = 1};

struct grid {
    struct launch launch;
    struct kernel *kernel;
    struct watch *watch;
    uint64_t block_count, started;
    uint32_t shuffle;
    uint32_t turn;
    bool cooperative, wants_company, over;
    struct vigil vigil;
    uint32_t resident_count; // the oldest first; those after them are spare, or NULL
    struct resident *residents[MAX_RESIDENT_BLOCKS];
    _Alignas(16) uint8_t parameters[];
};

static jmp_buf escape;

struct grid *grid_create(struct kernel *kernel, struct launch launch, void **arguments,
                         bool cooperative)
{
    const struct ptx_function *function = kernel->function;
    struct grid *grid = memory_allocate(1, sizeof *grid + function->parameter_size);
    for (size_t i = 0; i < function->parameter_count; i++)
        memcpy(grid->parameters + function->parameters[i]->offset, arguments[i],
               function->parameters[i]->size);
    pooling_see_launch(kernel->bare_name, grid->parameters, function->parameter_size);
    grid->launch = launch;
    grid->launch.parameters = grid->parameters;
    grid->launch.fusing = device.environment.fusing;
    grid->launch.number = ++device.grid_number;
    grid->kernel = kernel;
    grid->cooperative = cooperative;
    grid->block_count = (uint64_t)launch.grid_size[0] * launch.grid_size[1] * launch.grid_size[2];
    grid->shuffle = device_choose(SHUFFLED_BLOCKS);
    return grid;
}

static void end(struct grid *grid)
{
    for (uint32_t i = 0; i < grid->resident_count; i++)
        for (uint32_t rank = 0; rank < grid->residents[i]->thread_count; rank++)
            if (block_has_live(grid->residents[i], rank))
                counts_abandon(&grid->residents[i]->threads[rank]);
    counts_end_launch(grid->kernel);
    feedback_end_launch(grid->kernel);
    grid->over = true;
}

void grid_destroy(struct grid *grid)
{
    if (grid->started && !grid->over)
        end(grid);
    for (size_t i = 0; i < MAX_RESIDENT_BLOCKS && grid->residents[i]; i++)
        block_destroy(grid->residents[i]);
    watch_destroy(grid->watch);
    if (grid->launch.workspace)
        memory_release(memory_find(grid->launch.workspace));
    free(grid);
}

static uint64_t next_block_number(struct grid *grid)
{
    uint64_t place = grid->started % SHUFFLED_BLOCKS, first = grid->started++ - place;
    uint64_t size = MIN(SHUFFLED_BLOCKS, grid->block_count - first);
    return first +
           (grid->shuffle % 2 ? size + grid->shuffle - place : place + grid->shuffle) % size;
}

static _Noreturn void run_out_of_memory(const struct grid *grid)
{
    report_host_fault(KIND_OUT_OF_MEMORY, grid->kernel->bare_name,
                      "the host has no memory for a block's threads");
    device_fail(KIND_OUT_OF_MEMORY);
    grid_abandon();
}

static uint32_t admit_block(struct grid *grid)
{
    struct resident **resident = &grid->residents[grid->resident_count];
    if (!*resident && !(*resident = block_create(grid->kernel, &grid->launch)))
        run_out_of_memory(grid);
    uint64_t number = next_block_number(grid);
    block_start(*resident, number);
    watch_start_block(grid->watch, *resident, number);
    return grid->resident_count++;
}

// The oldest block gets every other turn, so a hang costs little more for having company. Blocks
// that cooperate are expected to wait for each other, so they take short and equal turns.
static uint32_t pick_block(struct grid *grid)
{
    if (grid->cooperative && grid->started < grid->block_count)
        return admit_block(grid);
    if (grid->resident_count && !grid->cooperative && grid->turn++ % 2)
        return 0;
    if (grid->started < grid->block_count && grid->resident_count < MAX_RESIDENT_BLOCKS &&
        (grid->wants_company || !grid->resident_count))
        return admit_block(grid);
    assert(grid->resident_count > 0);
    return (grid->cooperative ? grid->turn++ : grid->turn / 2) % grid->resident_count;
}

static void retire_block(struct grid *grid, uint32_t index)
{
    struct resident *resident = grid->residents[index];
    for (grid->resident_count--; index < grid->resident_count; index++)
        grid->residents[index] = grid->residents[index + 1];
    grid->residents[index] = resident;
}

static bool has_ended(const struct grid *grid)
{
    return grid->started == grid->block_count && !grid->resident_count;
}

static void take_workspace(struct grid *grid)
{
    const struct allocation *workspace =
        memory_take(MEMORY_DEVICE, WORKSPACE_SIZE, "for grid barriers");
    if (!workspace)
        run_out_of_memory(grid);
    grid->launch.workspace = workspace->start;
}

static void run_blocks(struct grid *grid)
{
    uint64_t steps = 0;
    uint64_t slice = device.preempt      ? PREEMPTIVE_BLOCK_SLICE
                     : grid->cooperative ? COOPERATIVE_BLOCK_SLICE
                                         : BLOCK_SLICE;
    if (grid->cooperative && !grid->started)
        take_workspace(grid);
    if (livelock_watch(&grid->vigil,
                       (struct company){grid->kernel, grid->residents, grid->resident_count,
                                        grid->started - grid->resident_count,
                                        grid->block_count - grid->started}))
        return;
    while (steps < GRID_SLICE && !has_ended(grid)) {
        uint32_t index = pick_block(grid);
        struct resident *resident = grid->residents[index];
        uint64_t before = resident->steps;
        bool ended = block_run(resident, slice);
        steps += resident->steps - before + resident->thread_count;
        if (ended)
            retire_block(grid, index);
        // Company stays wanted for as long as the oldest block is held up.
        if (index == 0)
            grid->wants_company = !ended;
    }
    device.nanoseconds += steps;
}

// A launch counts once it runs. The journal hears of the first at once, in case the host crashes.
static void begin(struct kernel *kernel)
{
    device.launch_count++;
    if (!kernel->launches++)
        report_launches(kernel, false);
    counts_begin_launch(kernel);
    feedback_begin_launch(kernel);
}

bool grid_run(struct grid *grid)
{
    // The host may have asked for other rounding, for flushing or for traps.
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    if (!grid->started) {
        begin(grid->kernel);
        grid->watch = watch_create(grid->kernel, grid->block_count);
    }
    kernel_bind(grid->kernel);
    bounds_open(grid->kernel);
    if (!_setjmp(escape))
        run_blocks(grid);
    bounds_close(grid->kernel);
    if (device.gpus[device.active].failed || has_ended(grid))
        end(grid);
    fesetenv(&host);
    return grid->over;
}

struct footprint grid_take_footprint(struct grid *grid)
{
    return watch_take_footprint(grid->watch);
}

void grid_abandon(void)
{
    _longjmp(escape, 1);
}
