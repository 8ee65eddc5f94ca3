// What the copy engine does with kernels: fills of several slices, and copies of short rows.
#pragma once

#include "kernels/runtime/dma.h"

BEGIN_C_DECLARATIONS

// Their parameters are the shape, then the buffer and the region that are written, and then either
// the byte, or the buffer and the region that are read.
enum dma_kernel { DMA_FILL_KERNEL, DMA_MOVE_KERNEL, DMA_KERNELS };

// For cudaGetFuncBySymbol.
const void *dma_kernel_symbol(enum dma_kernel kernel);

END_C_DECLARATIONS
