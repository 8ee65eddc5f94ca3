// The copy engine as a target. Each plan also runs on the host, a byte at a time.
#include "kernels/runtime/dma.h"
#include "core/memory.h"
#include "core/random.h"
#include "corpus/copy_plan.h"
#include "targets/defect_list.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(COPY_STREAMS == DMA_STREAMS && COPY_BUFFERS == DMA_BUFFERS &&
                   COPY_BUFFER_SIZE == DMA_BUFFER_SIZE,
               "plans are made for this engine");

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static struct dma *dma;
static uint8_t start[COPY_BUFFERS][COPY_BUFFER_SIZE], model[COPY_BUFFERS][COPY_BUFFER_SIZE];

unsigned quench_target_devices(void)
{
    return DMA_DEVICES;
}

const struct quench_defect *quench_target_defect(size_t index)
{
    return defect_list_item(DEFECT_SET(DMA_DEFECTS), index);
}

const char *quench_target_open(struct quench_setup *setup)
{
    struct random random = {0};
    for (size_t buffer = 0; buffer < COPY_BUFFERS; buffer++)
        for (size_t i = 0; i < COPY_BUFFER_SIZE; i++)
            start[buffer][i] = (uint8_t)random_next(&random);
    defect_set defects = 0;
    const char *failure = setup->conditions ? "the copy engine takes no conditions"
                                            : defect_list_parse(setup->defects, &defects);
    if (!failure)
        dma = dma_open(defects, &failure);
    return failure;
}

// Each input starts by writing all that it reads.
void quench_target_reset(void)
{
}

static uint8_t *model_byte(struct copy_region region, size_t x, size_t y, size_t z)
{
    return &model[region.buffer][region.offset + (z * region.slice_rows + y) * region.pitch + x];
}

static void run_on_host(const struct copy_step *step)
{
    for (size_t z = 0; z < step->depth; z++)
        for (size_t y = 0; y < step->height; y++)
            for (size_t x = 0; x < step->width; x++)
                *model_byte(step->to, x, y, z) =
                    step->action == COPY_FILL ? step->value : *model_byte(step->from, x, y, z);
}

static struct dma_region region_of(struct copy_region region)
{
    return (struct dma_region){region.buffer, region.offset, region.pitch, region.slice_rows};
}

static void run_on_devices(const struct copy_step *step)
{
    struct dma_shape shape = {step->width, step->height, step->depth};
    if (step->action == COPY_FILL)
        dma_fill(dma, step->stream, shape, region_of(step->to), step->value);
    else
        dma_copy(dma, step->stream, shape, region_of(step->to), region_of(step->from));
}

// A target that takes bytes has no other way to report an error.
static void await_devices(void)
{
    const char *failure = dma_wait(dma);
    if (failure) {
        fprintf(stderr, "the copy engine failed with %s\n", failure);
        exit(EXIT_FAILURE);
    }
}

static void compare_with_model(uint32_t buffer)
{
    bool agrees_with_model = memcmp(dma_mirror(dma, buffer), model[buffer], COPY_BUFFER_SIZE) == 0;
    assert(agrees_with_model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    memcpy(model, start, sizeof model);
    for (uint32_t buffer = 0; buffer < COPY_BUFFERS; buffer++) {
        memcpy(dma_mirror(dma, buffer), start[buffer], COPY_BUFFER_SIZE);
        dma_upload(dma, buffer % COPY_STREAMS, buffer);
    }
    await_devices();
    for (size_t i = 0; i < MIN(size / COPY_STEP_SIZE, COPY_MOST_STEPS); i++) {
        struct copy_step step = copy_step_decode(bytes + i * COPY_STEP_SIZE);
        run_on_host(&step);
        run_on_devices(&step);
    }
    for (uint32_t buffer = 0; buffer < COPY_BUFFERS; buffer++)
        dma_download(dma, buffer % COPY_STREAMS, buffer);
    await_devices();
    for (uint32_t buffer = 0; buffer < COPY_BUFFERS; buffer++)
        compare_with_model(buffer);
    return 0;
}
