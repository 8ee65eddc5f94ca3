// Reads FRD files.
#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/fed.h"
#include "corpus/format.h"
#include "corpus/frd.h"
#include "corpus/tcds.h"

#include <ctype.h>
#include <zlib.h>

#define FIRST_VERSION 2
#define LAST_VERSION 6
#define FILE_TAG_SIZE 8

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
} layouts[LAST_VERSION + 1] = {
    [2] = {TABLE_OFFSET + 4 * TABLE_FEDS, 0, 0, 0, 0, NULL},
    [3] = {28, 0, 16, 20, 24, adler},
    [4] = {32, 16, 20, 24, 28, adler},
    [5] = {24, 0, 16, 0, 20, frd_crc32c},
    [6] = {24, 0, 16, 0, 20, frd_crc32c},
};

struct frd_reading {
    uint64_t offset;        // of the next record
    uint64_t promised_size; // by the file header; 0 if there is none or the writer never closed it
    struct buffer header, payload;
};

static bool has_file_header(const uint8_t *head, size_t size)
{
    for (size_t i = 4; i < MIN(size, FILE_TAG_SIZE); i++)
        if (!isdigit(head[i]))
            return false;
    return memcmp(head, "RAW_", 4) == 0;
}

// From version 6 on, the upper half of the first field holds flags.
static const struct layout *find_layout(const uint8_t *header)
{
    uint32_t version = load_le16(header) < 6 ? load_le32(header) : load_le16(header);
    return version >= FIRST_VERSION && version <= LAST_VERSION ? &layouts[version] : NULL;
}

static bool recognise(const uint8_t *head, size_t size)
{
    return has_file_header(head, size) || find_layout(head);
}

static bool open_frd(struct reader *reader, struct error *error)
{
    struct frd_reading *reading = reader->state;
    struct buffer *header = &reading->header;
    if (!reader_fetch(reader, 0, FILE_TAG_SIZE, "the first header", header, error))
        return false;
    if (!has_file_header(header->bytes, header->size))
        return true;
    const char *tag = buffer_text(header);
    size_t size = strcmp(tag, "RAW_0001") == 0 ? 24 : strcmp(tag, "RAW_0002") == 0 ? 32 : 0;
    if (!size)
        return fail_unsupported(error, "offset 0: the file header %s is of an unknown version",
                                tag);
    if (!reader_fetch(reader, 0, size, "the file header", header, error))
        return false;
    if (load_le16(header->bytes + FILE_TAG_SIZE) != size)
        return fail_at(error, FILE_TAG_SIZE, "the file header gives its size as %u, not %zu",
                       load_le16(header->bytes + FILE_TAG_SIZE), size);
    reading->offset = size;
    reading->promised_size = load_le64(header->bytes + size - 8);
    return true;
}

static uint32_t field(const struct frd_reading *reading, size_t offset)
{
    return offset ? load_le32(reading->header.bytes + offset) : 0;
}

static const struct layout *fetch_header(struct reader *reader, struct error *error)
{
    struct frd_reading *reading = reader->state;
    struct buffer *header = &reading->header;
    if (!reader_fetch(reader, reading->offset, 4, "the event's version", header, error))
        return NULL;
    const struct layout *layout = find_layout(header->bytes);
    if (!layout)
        fail_at(error, reading->offset,
                "not an event header of version %d to %d: it opens with %#x", FIRST_VERSION,
                LAST_VERSION, load_le32(header->bytes));
    else if (reader_fetch(reader, reading->offset, layout->header_size, "the event header", header,
                          error))
        return layout;
    return NULL;
}

static uint64_t payload_size(const struct frd_reading *reading, const struct layout *layout)
{
    uint64_t size = field(reading, layout->payload_size);
    for (uint32_t id = 0; !layout->payload_size && id < TABLE_FEDS; id++)
        size += field(reading, TABLE_OFFSET + 4 * id);
    return size;
}

static void split_by_table(const struct frd_reading *reading, struct event *event)
{
    const uint8_t *next = reading->payload.bytes;
    for (uint32_t id = 0; id < TABLE_FEDS; id++) {
        uint32_t size = field(reading, TABLE_OFFSET + 4 * id);
        if (size)
            buffer_append(&event_add_fed(event, id)->block, next, size);
        next += size;
    }
}

// Works from the end, and then puts the FEDs back in the order of the file.
static bool split_by_trailers(const struct buffer *payload, uint64_t start, struct event *event,
                              struct error *error)
{
    for (size_t end = payload->size, size; end > 0; end -= size) {
        if (end < FED_WORD)
            return fail_at(error, start, "%zu bytes before the first FED", end);
        size = fed_stated_size(payload->bytes + end - FED_WORD);
        if (size == 0 || size > end)
            return fail_at(error, start + end - FED_WORD,
                           "a FED trailer gives a length of %zu bytes where %zu remain", size, end);
        if (event->fed_count == CASE_MAX_FEDS)
            return fail_at(error, start, "an event past the limit of %d FEDs", CASE_MAX_FEDS);
        struct fed *fed = event_add_fed(event, 0);
        buffer_append(&fed->block, payload->bytes + end - size, size);
        fed->id = fed_read_header(&fed->block).id;
    }
    for (size_t i = 0; i < event->fed_count / 2; i++)
        event_swap_feds(event, i, event->fed_count - 1 - i);
    return true;
}

static void check_sum(struct reader *reader, const struct layout *layout, const struct event *event)
{
    const struct frd_reading *reading = reader->state;
    uint32_t stored = field(reading, layout->checksum);
    uint32_t computed = layout->compute_checksum(reading->payload.bytes, reading->payload.size);
    if (stored != computed)
        reader_warn(reader, reading->offset,
                    "event " EVENT_ID_FORMAT " has the checksum 0x%08x, but its bytes give 0x%08x",
                    EVENT_ID(event), stored, computed);
}

static bool read_event(struct reader *reader, struct event *event, struct error *error)
{
    struct frd_reading *reading = reader->state;
    const struct layout *layout = fetch_header(reader, error);
    if (!layout)
        return false;
    uint64_t start = reading->offset + layout->header_size, size = payload_size(reading, layout);
    uint32_t padding = field(reading, layout->padding_size);
    if (size > READER_MAX_EVENT_SIZE)
        return fail_at(error, reading->offset, "an event of %" PRIu64 " bytes; the limit is %zu",
                       size, READER_MAX_EVENT_SIZE);
    if (!reader_require(reader, start, size + padding, "the event's payload", error) ||
        !reader_fetch(reader, start, size, "the event's payload", &reading->payload, error))
        return false;
    if (!layout->payload_size)
        split_by_table(reading, event);
    else if (!split_by_trailers(&reading->payload, start, event, error))
        return false;

    event->run = field(reading, 4);
    event->lumi = field(reading, 8);
    event->number = tcds_event_number(event, (uint64_t)field(reading, layout->event_high) << 32 |
                                                 field(reading, 12));
    if (layout->checksum)
        check_sum(reader, layout, event);
    reading->offset = start + size + padding;
    return true;
}

static enum step next_of_frd(struct reader *reader, struct event *event, struct error *error)
{
    const struct frd_reading *reading = reader->state;
    if (reading->offset < reader->size)
        return read_event(reader, event, error) ? STEP_ITEM : STEP_FAILED;
    if (reading->promised_size <= reader->size)
        return STEP_END;
    fail_at(error, reader->size, "truncated: the file header promises %" PRIu64 " bytes",
            reading->promised_size);
    return STEP_FAILED;
}

static void close_frd(void *state)
{
    struct frd_reading *reading = state;
    buffer_free(&reading->header);
    buffer_free(&reading->payload);
}

const struct format frd_format = {
    "frd", sizeof(struct frd_reading), recognise, open_frd, next_of_frd, close_frd};
