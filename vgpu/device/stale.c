#include "vgpu/device/stale.h"

#include "core/buffer.h"
#include "core/memory.h"
#include "vgpu/device/device.h"

#include <string.h>

#define REMNANT_COUNT 16
#define REMNANT_LIMIT ((size_t)1 << 20)

// Beyond this, a large allocation keeps its zeros and so takes no room.
#define FILL_LIMIT ((size_t)16 << 20)

#define MADE_UP_COUNT 61

// The starts of the latest allocations to go, the latest first.
static struct remnant {
    struct buffer start;
    size_t size;
} remnants[REMNANT_COUNT];

static bool is_wanted(void)
{
    const struct environment *environment = &device.environment;
    bool wanted = environment->fill == FILL_STALE;
    for (uint32_t i = 0; i < environment->fault_count; i++)
        wanted |= environment->faults[i].action == FAULT_FILL &&
                  environment->faults[i].value == FILL_STALE;
    return wanted;
}

void stale_remember(const void *host, size_t size)
{
    if (!size || !is_wanted())
        return;
    struct buffer start = remnants[REMNANT_COUNT - 1].start;
    memmove(remnants + 1, remnants, (REMNANT_COUNT - 1) * sizeof *remnants);
    buffer_resize(&start, 0);
    buffer_append(&start, host, MIN(size, REMNANT_LIMIT));
    remnants[0] = (struct remnant){start, size};
}

static void repeat(uint8_t *host, size_t size, const void *piece, size_t piece_size)
{
    for (size_t done = 0; done < MIN(size, FILL_LIMIT); done += piece_size)
        memcpy(host + done, piece, MIN(piece_size, size - done));
}

void stale_make_up(void *host, size_t size)
{
    uint32_t numbers[MADE_UP_COUNT];
    for (uint32_t i = 0; i < MADE_UP_COUNT; i++)
        numbers[i] = 1 + (i + 1) * 23 % MADE_UP_COUNT;
    repeat(host, size, numbers, sizeof numbers);
}

// An allocator would hand back the latest block of the same size, if it has one.
void stale_fill(void *host, size_t size)
{
    const struct remnant *chosen = remnants;
    for (size_t i = REMNANT_COUNT; i--;)
        chosen = remnants[i].size == size ? &remnants[i] : chosen;
    if (chosen->size)
        repeat(host, size, chosen->start.bytes, chosen->start.size);
    else
        stale_make_up(host, size);
}

void stale_restart(void)
{
    for (size_t i = 0; i < REMNANT_COUNT; i++)
        remnants[i].size = 0;
}
