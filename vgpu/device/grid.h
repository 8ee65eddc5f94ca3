// A launch in progress. Its blocks run one after the other; one that takes long gets company, so
// that blocks can wait for each other. Several grids may be in progress at once.
#pragma once

#include "vgpu/checks/footprint.h"
#include "vgpu/device/program.h"

struct grid;

// Copies the arguments, of which there is a pointer for each parameter. The kernel is loaded. A
// cooperative grid has at most MAX_RESIDENT_BLOCKS blocks, and they are all resident together.
struct grid *grid_create(struct kernel *kernel, struct launch launch, void **arguments,
                         bool cooperative);
void grid_destroy(struct grid *grid);

// Runs for a while on the active device. True once it has ended, or has failed the device.
bool grid_run(struct grid *grid);

// Once, when it runs no more. It is empty unless one of WATCHING_CHECKS is on.
struct footprint grid_take_footprint(struct grid *grid);

// Leaves the running grid from wherever it is. For a fault.
_Noreturn void grid_abandon(void);
