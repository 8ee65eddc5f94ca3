#include "corpus/copy_plan.h"

#include "core/random.h"

#define MOST_WIDTH 32U
#define MOST_HEIGHT 8U
#define MOST_DEPTH 4U
#define MOST_ROW_GAP 16U
#define MOST_SLICE_GAP 3U

_Static_assert((MOST_WIDTH + MOST_ROW_GAP) * (MOST_HEIGHT + MOST_SLICE_GAP) * MOST_DEPTH <=
                   COPY_BUFFER_SIZE,
               "every region fits");

static struct copy_region decode_region(const struct copy_step *step, uint32_t buffer,
                                        const uint8_t *bytes, bool has_gaps)
{
    uint32_t pitch = step->width + (has_gaps ? bytes[0] % (MOST_ROW_GAP + 1) : 0);
    uint32_t rows = step->height + (has_gaps ? bytes[1] % (MOST_SLICE_GAP + 1) : 0);
    uint32_t offsets = COPY_BUFFER_SIZE - pitch * rows * step->depth + 1;
    return (struct copy_region){buffer % COPY_BUFFERS, (bytes[2] + 256U * bytes[3]) % offsets,
                                pitch, rows};
}

struct copy_step copy_step_decode(const uint8_t bytes[COPY_STEP_SIZE])
{
    struct copy_step step = {.action = bytes[0] % COPY_ACTIONS,
                             .stream = bytes[1] % COPY_STREAMS,
                             .width = 1 + bytes[4] % MOST_WIDTH,
                             .height = 1 + bytes[5] % MOST_HEIGHT,
                             .depth = 1 + bytes[6] % MOST_DEPTH,
                             .value = bytes[7]};
    step.to = decode_region(&step, bytes[2], bytes + 8, step.action != COPY_GATHER);
    step.from = decode_region(&step, bytes[2] + 1U + bytes[3] % (COPY_BUFFERS - 1U), bytes + 12,
                              step.action != COPY_SCATTER);
    return step;
}

void copy_plan_generate(uint64_t seed, uint64_t number, struct buffer *plan)
{
    struct random random = {random_next(&(struct random){seed}) + number};
    for (int32_t steps = random_between(&random, 4, 24); steps--;) {
        uint8_t *bytes = buffer_extend(plan, COPY_STEP_SIZE);
        for (size_t i = 0; i < COPY_STEP_SIZE; i++)
            bytes[i] = (uint8_t)random_next(&random);
        // Rows, planes and boxes are equally likely.
        for (uint32_t flat = random_below(&random, 3); flat; flat--)
            bytes[7 - flat] = 0;
    }
}
