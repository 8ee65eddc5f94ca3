#include "kernels/runtime/dma_kernels.h"

#include "kernels/runtime/portable.h"

DEVICE uint32_t place_of(uint32_t item, struct dma_shape shape, struct dma_region region)
{
    uint32_t row = item / shape.width, slice = row / shape.height;
    return region.offset + (slice * region.slice_rows + row % shape.height) * region.pitch +
           item % shape.width;
}

KERNEL fill_region(struct dma_shape shape, uint8_t *target, struct dma_region to, uint8_t value)
{
    uint32_t count = shape.width * shape.height * shape.depth;
    FOR_EACH_IN_GRID (item, count)
        target[place_of(item, shape, to)] = value;
}

KERNEL move_region(struct dma_shape shape, uint8_t *target, struct dma_region to,
                   const uint8_t *source, struct dma_region from)
{
    uint32_t count = shape.width * shape.height * shape.depth;
    FOR_EACH_IN_GRID (item, count)
        target[place_of(item, shape, to)] = source[place_of(item, shape, from)];
}

const void *dma_kernel_symbol(enum dma_kernel kernel)
{
    return kernel == DMA_FILL_KERNEL ? (const void *)fill_region : (const void *)move_region;
}
