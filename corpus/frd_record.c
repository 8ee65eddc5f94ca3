#include "corpus/frd_record.h"

#include "core/bytes.h"
#include "corpus/case.h"
#include "corpus/fed.h"
#include "corpus/format.h"
#include "corpus/frd.h"

#include <zlib.h>

// Version 2 has, in place of a payload size, the sizes of FEDs 0 to 1023.
#define TABLE_OFFSET 16
#define TABLE_FEDS 1024

static uint32_t adler(const uint8_t *bytes, size_t size)
{
    return (uint32_t)adler32_z(1, bytes, size);
}

// Every event header opens with version, run, lumisection and event, 4 bytes each. The others are
// offsets of 32-bit fields, 0 where the version has none.
static const struct layout {
    size_t header_size;
    size_t event_high, payload_size, padding_size, checksum;
    uint32_t (*compute_checksum)(const uint8_t *bytes, size_t size);
} layouts[FRD_LAST_VERSION + 1] = {
    [2] = {TABLE_OFFSET + 4 * TABLE_FEDS, 0, 0, 0, 0, NULL},
    [3] = {28, 0, 16, 20, 24, adler},
    [4] = {32, 16, 20, 24, 28, adler},
    [5] = {24, 0, 16, 0, 20, frd_crc32c},
    [6] = {24, 0, 16, 0, 20, frd_crc32c},
};

// From version 6 on, the upper half of the first field holds flags.
uint32_t frd_version(const uint8_t *bytes)
{
    uint32_t version = load_le16(bytes) < 6 ? load_le32(bytes) : load_le16(bytes);
    return version >= FRD_FIRST_VERSION && version <= FRD_LAST_VERSION ? version : 0;
}

// NULL if they are not all there.
static const uint8_t *require(struct window *window, uint64_t offset, size_t size, const char *what,
                              struct error *error)
{
    const uint8_t *bytes;
    size_t count = window_look(window, offset, size, &bytes);
    return count == size || fail_truncated(error, offset, what, size, count) ? bytes : NULL;
}

static uint32_t field(const uint8_t *header, size_t offset)
{
    return offset ? load_le32(header + offset) : 0;
}

static uint32_t size_in_table(const uint8_t *header, uint32_t id)
{
    return field(header, TABLE_OFFSET + 4 * (size_t)id);
}

bool frd_read_header(struct window *window, uint64_t offset, struct frd_record *record,
                     struct error *error)
{
    *record = (struct frd_record){.offset = offset};
    const uint8_t *header = require(window, offset, 4, "the event's version", error);
    if (!header)
        return false;
    uint32_t version = frd_version(header);
    if (!version)
        return fail_at(error, offset, "not an event header of version %d to %d: it opens with %#x",
                       FRD_FIRST_VERSION, FRD_LAST_VERSION, load_le32(header));
    const struct layout *layout = &layouts[version];
    header = require(window, offset, layout->header_size, "the event header", error);
    if (!header)
        return false;
    record->version = version;
    record->id =
        (struct event_id){field(header, 4), field(header, 8),
                          (uint64_t)field(header, layout->event_high) << 32 | field(header, 12)};
    record->payload = offset + layout->header_size;
    record->end = record->payload + field(header, layout->payload_size);
    for (uint32_t id = 0; !layout->payload_size && id < TABLE_FEDS; id++)
        record->end += size_in_table(header, id);
    record->padding = field(header, layout->padding_size);
    record->checksum = field(header, layout->checksum);
    return true;
}

bool frd_check_payload(struct window *window, const struct frd_record *record, uint64_t *effort,
                       struct error *error)
{
    uint64_t start = record->payload;
    size_t end = record->end - start;
    const uint8_t *payload = require(window, start, end, "the event's payload", error);
    for (size_t count = 0, size; payload && end > 0; end -= size, count++, ++*effort) {
        if (end < FED_WORD)
            return fail_at(error, start, "%zu bytes before the first FED", end);
        size = fed_stated_size(payload + end - FED_WORD);
        if (size == 0 || size > end)
            return fail_at(error, start + end - FED_WORD,
                           "a FED trailer gives a length of %zu bytes where %zu remain", size, end);
        if (count == CASE_MAX_FEDS)
            return fail_at(error, start, "an event past the limit of %d FEDs", CASE_MAX_FEDS);
    }
    return payload != NULL;
}

static void split_by_table(const uint8_t *header, const uint8_t *next, struct event *event)
{
    for (uint32_t id = 0; id < TABLE_FEDS; id++) {
        uint32_t size = size_in_table(header, id);
        if (size)
            buffer_append(&event_add_fed(event, id)->block, next, size);
        next += size;
    }
}

// Works from the end, and then puts the FEDs back in the order of the file.
static void split_by_trailers(const uint8_t *payload, size_t end, struct event *event)
{
    for (size_t size; end > 0; end -= size) {
        size = fed_stated_size(payload + end - FED_WORD);
        struct fed *fed = event_add_fed(event, 0);
        buffer_append(&fed->block, payload + end - size, size);
        fed->id = fed_read_header(&fed->block).id;
    }
    for (size_t i = 0; i < event->fed_count / 2; i++)
        event_swap_feds(event, i, event->fed_count - 1 - i);
}

void frd_take_feds(struct window *window, const struct frd_record *record, struct event *event)
{
    const struct layout *layout = &layouts[record->version];
    const uint8_t *header;
    window_look(window, record->offset, record->end - record->offset, &header);
    if (layout->payload_size)
        split_by_trailers(header + layout->header_size, record->end - record->payload, event);
    else
        split_by_table(header, header + layout->header_size, event);
}

uint32_t frd_compute_checksum(struct window *window, const struct frd_record *record)
{
    const struct layout *layout = &layouts[record->version];
    const uint8_t *payload;
    size_t size = window_look(window, record->payload, record->end - record->payload, &payload);
    return layout->checksum ? layout->compute_checksum(payload, size) : 0;
}
