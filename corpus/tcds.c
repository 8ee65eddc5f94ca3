#include "corpus/tcds.h"

#include "core/bytes.h"
#include "corpus/fed.h"

#define TCDS_ID 1024
#define ORBIT_BITS_PER_LUMI 18

// Offsets from the start of the block.
enum {
    RUN = 40,
    LUMI = 68,
    BUNCH_CROSSING = 80,
    ORBIT_LOW = 82,
    ORBIT_HIGH = 84,
    EVENT_NUMBER = 96
};

static const struct buffer *find_record(const struct event *event)
{
    for (size_t i = 0; i < event->fed_count; i++)
        if (is_tcds(event->feds[i].id) && event->feds[i].block.size)
            return &event->feds[i].block;
    return NULL;
}

void tcds_ensure(struct event *event)
{
    if (find_record(event))
        return;
    struct fed_header header = fed_header_for(event, TCDS_ID);
    uint64_t orbit = (uint64_t)(event->lumi ? event->lumi - 1 : 0) << ORBIT_BITS_PER_LUMI;
    struct buffer *block = &event_add_fed(event, TCDS_ID)->block;
    fed_begin(block, header);
    buffer_resize(block, TCDS_SIZE - FED_WORD);
    store_le32(block->bytes + RUN, event->run);
    store_le32(block->bytes + LUMI, event->lumi);
    store_le16(block->bytes + BUNCH_CROSSING, (uint16_t)header.bunch_crossing);
    store_le16(block->bytes + ORBIT_LOW, (uint16_t)orbit);
    store_le32(block->bytes + ORBIT_HIGH, (uint32_t)(orbit >> 16));
    store_le64(block->bytes + EVENT_NUMBER, event->number);
    fed_end(block);
}

struct event_id tcds_identity(const struct event *event)
{
    const struct buffer *block = find_record(event);
    if (!block || block->size < TCDS_SIZE)
        return (struct event_id){0};
    return (struct event_id){load_le32(block->bytes + RUN), load_le32(block->bytes + LUMI),
                             load_le64(block->bytes + EVENT_NUMBER)};
}

uint64_t tcds_event_number(const struct event *event, uint64_t otherwise)
{
    const struct buffer *block = find_record(event);
    return block && block->size >= TCDS_SIZE ? load_le64(block->bytes + EVENT_NUMBER) : otherwise;
}
