// A copy engine on the driver API. It fills and copies strided regions of buffers that lie on four
// devices, in several streams each, and orders the work by the buffers that it touches. After an
// error every call does nothing, until dma_wait has told of it.
#pragma once

#include "kernels/defects.h"

#include <stddef.h>

BEGIN_C_DECLARATIONS

#define DMA_DEVICES 4
#define DMA_STREAMS 3 // of each device
#define DMA_BUFFERS 8 // buffer N lies on device N % DMA_DEVICES
#define DMA_BUFFER_SIZE 4096

// Bytes in a row, rows in a slice, and slices. None is 0.
struct dma_shape {
    uint32_t width, height, depth;
};

// Where a shape lies. All of its slices fit in the buffer.
struct dma_region {
    uint32_t buffer, offset;
    uint32_t pitch;      // bytes from a row to the next
    uint32_t slice_rows; // such steps from a slice to the next
};

struct dma;

// NULL on failure, with the name of the error in `failure`.
struct dma *dma_open(defect_set defects, const char **failure);

// Takes NULL too.
void dma_close(struct dma *dma);

// Pinned memory as large as a buffer, which dma_upload and dma_download copy to and from it. Leave
// it alone from then until dma_wait.
uint8_t *dma_mirror(struct dma *dma, uint32_t buffer);
void dma_upload(struct dma *dma, uint32_t stream, uint32_t buffer);
void dma_download(struct dma *dma, uint32_t stream, uint32_t buffer);

// Each runs in that stream of the device which is written. A copy joins two different buffers; it
// gathers if `to` has no gaps, and scatters if `from` has none.
void dma_fill(struct dma *dma, uint32_t stream, struct dma_shape shape, struct dma_region to,
              uint8_t value);
void dma_copy(struct dma *dma, uint32_t stream, struct dma_shape shape, struct dma_region to,
              struct dma_region from);

// Waits for all work. Gives the name of the first error since the last wait, or NULL.
const char *dma_wait(struct dma *dma);

END_C_DECLARATIONS
