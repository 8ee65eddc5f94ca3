#include "kernels/runtime/dma.h"

#include "kernels/runtime/dma_kernels.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>

// A lane is one stream of one device.
#define LANES (DMA_DEVICES * DMA_STREAMS)

// A copy engine pays for each row, so shorter ones within a device go to a kernel.
#define LONG_ROW 16

#define KERNEL_THREADS 64U

struct device {
    CUcontext context;
    CUfunction kernels[DMA_KERNELS];
};

struct dma_buffer {
    CUdeviceptr memory;
    CUevent used[LANES];      // recorded after the latest work of each lane on this buffer
    uint32_t writer, readers; // sets of lanes: the last to write, and those that have read since
    bool was_filled;          // by that writer
};

struct dma {
    defect_set defects;
    CUresult failure;
    struct device devices[DMA_DEVICES];
    CUstream lanes[LANES];
    struct dma_buffer buffers[DMA_BUFFERS];
    uint8_t *mirrors;
};

#define CALL(dma, call) ((dma)->failure = (dma)->failure ? (dma)->failure : (CUresult)(call))

static const char *take_failure(struct dma *dma)
{
    const char *name = NULL;
    if (dma->failure && cuGetErrorName(dma->failure, &name) != CUDA_SUCCESS)
        name = "an unknown error";
    dma->failure = CUDA_SUCCESS;
    return name;
}

static void open_device(struct dma *dma, uint32_t index)
{
    struct device *device = &dma->devices[index];
    CALL(dma, cuDevicePrimaryCtxRetain(&device->context, (CUdevice)index));
    CALL(dma, cuCtxSetCurrent(device->context));
    for (enum dma_kernel kernel = 0; kernel < DMA_KERNELS; kernel++)
        CALL(dma, cudaGetFuncBySymbol(&device->kernels[kernel], dma_kernel_symbol(kernel)));
    for (uint32_t buffer = index; buffer < DMA_BUFFERS; buffer += DMA_DEVICES)
        CALL(dma, cuMemAlloc(&dma->buffers[buffer].memory, DMA_BUFFER_SIZE));
    for (uint32_t lane = index * DMA_STREAMS; lane < (index + 1) * DMA_STREAMS; lane++) {
        CALL(dma, cuStreamCreate(&dma->lanes[lane], CU_STREAM_NON_BLOCKING));
        for (uint32_t buffer = 0; buffer < DMA_BUFFERS; buffer++)
            CALL(dma, cuEventCreate(&dma->buffers[buffer].used[lane], CU_EVENT_DISABLE_TIMING));
    }
}

struct dma *dma_open(defect_set defects, const char **failure)
{
    struct dma *dma = calloc(1, sizeof *dma);
    *failure = "out of host memory";
    if (!dma)
        return NULL;
    dma->defects = defects;
    CALL(dma, cuInit(0));
    for (uint32_t index = 0; index < DMA_DEVICES; index++)
        open_device(dma, index);
    CALL(dma, cuMemHostAlloc((void **)&dma->mirrors, (size_t)DMA_BUFFERS * DMA_BUFFER_SIZE,
                             CU_MEMHOSTALLOC_PORTABLE));
    *failure = take_failure(dma);
    if (!*failure)
        return dma;
    dma_close(dma);
    return NULL;
}

// The engine is the only user of the contexts, so all that it made in them ends with them.
void dma_close(struct dma *dma)
{
    for (int index = 0; dma && index < DMA_DEVICES && dma->devices[index].context; index++)
        cuDevicePrimaryCtxRelease(index);
    free(dma);
}

static struct device *device_of(struct dma *dma, uint32_t buffer)
{
    return &dma->devices[buffer % DMA_DEVICES];
}

// Makes the buffer's device the current one.
static uint32_t enter_lane(struct dma *dma, uint32_t stream, uint32_t buffer)
{
    CALL(dma, cuCtxSetCurrent(device_of(dma, buffer)->context));
    return buffer % DMA_DEVICES * DMA_STREAMS + stream;
}

static void follow(struct dma *dma, uint32_t lane, const struct dma_buffer *buffer, uint32_t lanes)
{
    for (uint32_t other = 0; other < LANES; other++)
        if (other != lane && lanes >> other & 1)
            CALL(dma, cuStreamWaitEvent(dma->lanes[lane], buffer->used[other], 0));
}

static void before_writing(struct dma *dma, uint32_t lane, const struct dma_buffer *buffer)
{
    follow(dma, lane, buffer, buffer->writer | buffer->readers);
}

static void after_reading(struct dma *dma, uint32_t lane, struct dma_buffer *buffer)
{
    CALL(dma, cuEventRecord(buffer->used[lane], dma->lanes[lane]));
    buffer->readers |= 1U << lane;
}

static void after_writing(struct dma *dma, uint32_t lane, struct dma_buffer *buffer, bool by_fill)
{
    CALL(dma, cuEventRecord(buffer->used[lane], dma->lanes[lane]));
    buffer->writer = 1U << lane;
    buffer->readers = 0;
    buffer->was_filled = by_fill;
}

uint8_t *dma_mirror(struct dma *dma, uint32_t buffer)
{
    return dma->mirrors + (size_t)buffer * DMA_BUFFER_SIZE;
}

void dma_upload(struct dma *dma, uint32_t stream, uint32_t buffer)
{
    struct dma_buffer *target = &dma->buffers[buffer];
    uint32_t lane = enter_lane(dma, stream, buffer);
    before_writing(dma, lane, target);
    CALL(dma, cuMemcpyHtoDAsync(target->memory, dma_mirror(dma, buffer), DMA_BUFFER_SIZE,
                                dma->lanes[lane]));
    after_writing(dma, lane, target, false);
}

void dma_download(struct dma *dma, uint32_t stream, uint32_t buffer)
{
    struct dma_buffer *source = &dma->buffers[buffer];
    uint32_t lane = enter_lane(dma, stream, buffer);
    follow(dma, lane, source, source->writer);
    CALL(dma, cuMemcpyDtoHAsync(dma_mirror(dma, buffer), source->memory, DMA_BUFFER_SIZE,
                                dma->lanes[lane]));
    after_reading(dma, lane, source);
}

static CUresult launch(const struct dma *dma, uint32_t lane, enum dma_kernel kernel,
                       struct dma_shape shape, void **parameters)
{
    uint32_t blocks = (shape.width * shape.height - 1) / KERNEL_THREADS + 1;
    return cuLaunchKernel(dma->devices[lane / DMA_STREAMS].kernels[kernel], blocks, 1, 1,
                          KERNEL_THREADS, 1, 1, 0, dma->lanes[lane], parameters, NULL);
}

void dma_fill(struct dma *dma, uint32_t stream, struct dma_shape shape, struct dma_region to,
              uint8_t value)
{
    struct dma_buffer *target = &dma->buffers[to.buffer];
    uint32_t lane = enter_lane(dma, stream, to.buffer);
    before_writing(dma, lane, target);
    if (shape.depth == 1)
        CALL(dma, cuMemsetD2D8Async(target->memory + to.offset, to.pitch, value, shape.width,
                                    shape.height, dma->lanes[lane]));
    else
        CALL(dma, launch(dma, lane, DMA_FILL_KERNEL, shape,
                         (void *[]){&shape, &target->memory, &to, &value}));
    after_writing(dma, lane, target, true);
}

// The driver's two descriptions of a copy name their fields alike. A side is src or dst.
#define SIDE(side, buffer, region)                                                                \
    .side##MemoryType = CU_MEMORYTYPE_DEVICE, .side##Device = (buffer)->memory + (region).offset, \
    .side##Pitch = (region).pitch, .side##Height = (region).slice_rows
#define EXTENT(shape) \
    .WidthInBytes = (shape).width, .Height = (shape).height, .Depth = (shape).depth

void dma_copy(struct dma *dma, uint32_t stream, struct dma_shape shape, struct dma_region to,
              struct dma_region from)
{
    struct dma_buffer *target = &dma->buffers[to.buffer], *source = &dma->buffers[from.buffer];
    CUcontext here = device_of(dma, to.buffer)->context;
    CUcontext there = device_of(dma, from.buffer)->context;
    uint32_t lane = enter_lane(dma, stream, to.buffer);
    before_writing(dma, lane, target);
    if (here == there || !source->was_filled || !defect_on(dma->defects, DEFECT_DMA_ORDER))
        follow(dma, lane, source, source->writer);

    if (here != there) {
        CUDA_MEMCPY3D_PEER copy = {SIDE(src, source, from), SIDE(dst, target, to), EXTENT(shape),
                                   .srcContext = there, .dstContext = here};
        CALL(dma, cuMemcpy3DPeerAsync(&copy, dma->lanes[lane]));
    } else if (shape.width >= LONG_ROW) {
        CUDA_MEMCPY3D copy = {SIDE(src, source, from), SIDE(dst, target, to), EXTENT(shape)};
        CALL(dma, cuMemcpy3DAsync(&copy, dma->lanes[lane]));
    } else {
        CALL(dma, launch(dma, lane, DMA_MOVE_KERNEL, shape,
                         (void *[]){&shape, &target->memory, &to, &source->memory, &from}));
    }
    after_reading(dma, lane, source);
    after_writing(dma, lane, target, false);
}

// Also after an error, so that no work outlives it.
const char *dma_wait(struct dma *dma)
{
    for (uint32_t lane = 0; lane < LANES; lane++) {
        CUresult status = cuStreamSynchronize(dma->lanes[lane]);
        CALL(dma, status);
    }
    for (uint32_t buffer = 0; buffer < DMA_BUFFERS; buffer++)
        dma->buffers[buffer].writer = dma->buffers[buffer].readers = 0;
    return take_failure(dma);
}
