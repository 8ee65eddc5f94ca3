// Reads FRD files. They have no index and no marker between events, so after damage the next event
// is found by trying every offset.
#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/fed.h"
#include "corpus/format.h"
#include "corpus/frd_record.h"
#include "corpus/tcds.h"

#include <ctype.h>
#include <unistd.h>

#define FILE_TAG_SIZE 8
#define FED_HEADER_MARK 0x5
#define FED_TRAILER_MARK 0xA

// How far the next event is looked for: after damage, and in a file that opens like no format.
#define SEARCH_LIMIT ((uint64_t)256 << 20)
#define FIRST_SEARCH_LIMIT ((uint64_t)8 << 20)
#define SEARCH_STEP ((size_t)64 << 10)
#define EFFORT_OF_A_HEADER 256

// Real events differ in at least their numbers, so they never pack as well as this.
#define EVENTS_PER_STORED_BYTE 4

struct frd_reading {
    uint64_t offset;        // where the last record's payload, or the file header, ends
    uint32_t padding;       // that follows there
    uint32_t run;           // of the last event or the file header, or 0
    uint64_t promised_size; // by the file header; 0 if there is none or the writer never closed it
    uint64_t record_count;  // tried
    uint64_t effort;        // spent on what turned out to be no event
};

static bool has_file_header(const uint8_t *head, size_t size)
{
    for (size_t i = 4; i < MIN(size, FILE_TAG_SIZE); i++)
        if (!isdigit(head[i]))
            return false;
    return size >= 4 && memcmp(head, "RAW_", 4) == 0;
}

static bool recognise(const uint8_t *head, size_t size)
{
    return has_file_header(head, size) || frd_version(head);
}

static bool exists(struct window *window, uint64_t offset)
{
    const uint8_t *byte;
    return window_look(window, offset, 1, &byte);
}

// Whether the file ends just here, or a record starts.
static bool is_boundary(struct window *window, uint64_t offset)
{
    const uint8_t *bytes;
    size_t count = window_look(window, offset - 1, 1 + 4, &bytes);
    return count == 1 || (count == 1 + 4 && frd_version(bytes + 1));
}

static bool has_mark(struct window *window, uint64_t offset, uint32_t mark)
{
    const uint8_t *word;
    return window_look(window, offset, FED_WORD, &word) == FED_WORD &&
           bits_get(load_le64(word), 63, 60) == mark;
}

// A record that was cut short takes in the start of the next, which may divide into FEDs by chance.
static bool check_record_end(struct window *window, const struct frd_record *record,
                             uint64_t *effort, struct error *error)
{
    if (has_mark(window, record->end - FED_WORD, FED_TRAILER_MARK))
        return true;
    *effort += (record->end - record->payload) / FED_WORD;
    return (record->padding <= READER_MAX_EVENT_SIZE &&
            is_boundary(window, record->end + record->padding)) ||
           (record->version > 2 && record->checksum == frd_compute_checksum(window, record)) ||
           fail_at(error, record->end, "the event does not end where its header says");
}

// A bad checksum alone does not count against it: a damaged event is as welcome here as anywhere.
static bool is_event(struct reader *reader, uint64_t offset)
{
    struct frd_reading *reading = reader->state;
    struct frd_record record;
    struct error ignored;
    reading->effort += EFFORT_OF_A_HEADER;
    if (!frd_read_header(&reader->window, offset, &record, &ignored))
        return false;
    uint64_t size = record.end - record.payload;
    if (size > READER_MAX_EVENT_SIZE || size % FED_WORD)
        return false;
    bool same_run = reading->run && record.id.run == reading->run;
    if (size == 0)
        return same_run && record.checksum == frd_compute_checksum(&reader->window, &record);
    return (same_run || has_mark(&reader->window, record.payload, FED_HEADER_MARK)) &&
           frd_check_payload(&reader->window, &record, &reading->effort, &ignored) &&
           check_record_end(&reader->window, &record, &reading->effort, &ignored);
}

// The first offset from here on that has a version in it. STEP_FAILED: there is none in this step.
static enum step find_version(struct window *window, uint64_t *offset)
{
    const uint8_t *bytes;
    window_release(window, *offset);
    size_t count = window_look(window, *offset, SEARCH_STEP, &bytes), i = 0;
    while (i + 4 <= count && !(bytes[i] && !bytes[i + 1] && frd_version(bytes + i)))
        i++;
    *offset += count < 4 ? count : i;
    return count < 4 ? STEP_END : i + 4 <= count ? STEP_ITEM : STEP_FAILED;
}

// Moves to the next event or to the end, or gives up. It also stops at the end of the damaged
// record if another follows, so that two damaged events are told of as two.
static enum step search(struct reader *reader, uint64_t *offset, uint64_t limit,
                        const struct frd_record *damaged)
{
    const struct frd_reading *reading = reader->state;
    uint64_t expected = damaged->version ? damaged->end + damaged->padding : UINT64_MAX;
    for (uint64_t start = *offset; *offset - start < limit;) {
        if (reading->effort > SEARCH_LIMIT + 16 * *offset)
            break;
        enum step step = find_version(&reader->window, offset);
        if (step == STEP_END)
            return step;
        if (step == STEP_FAILED)
            continue;
        if (*offset == expected || is_event(reader, *offset))
            return STEP_ITEM;
        ++*offset;
    }
    return STEP_FAILED;
}

static void tell_of_skip(struct reader *reader, const struct error *cause,
                         const struct frd_record *record, uint64_t from, uint64_t to)
{
    struct buffer what = {0};
    if (from == to)
        buffer_print(&what, "nothing");
    else
        buffer_print(&what, "%sbytes %" PRIu64 " to %" PRIu64,
                     reader->window.packing ? "unpacked " : "", from, to - 1);
    if (record->version && from == record->offset)
        buffer_print(&what, ", which open as event " EVENT_ID_FORMAT, EVENT_ID(&record->id));
    reader_skip(reader, cause, "%s", buffer_text(&what));
    buffer_free(&what);
}

// Only the name tells a stray from raw data of which nothing is left, and that must not pass for
// one.
static bool may_be_stray(const struct reader *reader)
{
    return !origin_has_ending(reader->path, ".raw");
}

// The search starts within the padding, whose size may be what is wrong.
static bool skip_damage(struct reader *reader, const struct frd_record *record, struct error *error)
{
    struct frd_reading *reading = reader->state;
    uint64_t last_end = reading->offset;
    reading->offset += !reading->padding;
    reading->padding = 0;
    enum step step = search(reader, &reading->offset, SEARCH_LIMIT, record);
    if (step != STEP_ITEM && record->offset == 0 && reader->refused && may_be_stray(reader)) {
        // Many a file opens with a small number by chance.
        reader->foreign = true;
        return false;
    }
    tell_of_skip(reader, error, record,
                 reading->offset > record->offset ? record->offset : last_end, reading->offset);
    if (step == STEP_END)
        reading->promised_size = 0; // That has been said now.
    return step != STEP_FAILED ||
           reader_refuse(reader, error, reading->offset,
                         "the search for the next event reached its limit of %" PRIu64
                         " bytes; skipped the rest of the file",
                         SEARCH_LIMIT);
}

// For a file that may have lost its first bytes.
static bool open_by_search(struct reader *reader, struct error *error)
{
    struct frd_reading *reading = reader->state;
    const struct frd_record none = {0};
    if (search(reader, &reading->offset, FIRST_SEARCH_LIMIT, &none) != STEP_ITEM) {
        reader->foreign = may_be_stray(reader);
        return fail_at(error, 0, "not a case, an FRD file or a ROOT file%s",
                       reader->foreign ? "" : ", despite its name; skipped all of it");
    }
    fail_at(error, 0, "no header opens the file");
    tell_of_skip(reader, error, &none, 0, reading->offset);
    return true;
}

static bool open_frd(struct reader *reader, struct error *error)
{
    struct frd_reading *reading = reader->state;
    const uint8_t *header;
    size_t count = window_look(&reader->window, 0, FORMAT_MAX_HEAD, &header);
    if (!has_file_header(header, count))
        return (count >= 4 && frd_version(header)) || open_by_search(reader, error);
    if (count < FILE_TAG_SIZE)
        return fail_truncated(error, 0, "the first header", FILE_TAG_SIZE, count);
    size_t size = memcmp(header, "RAW_0001", FILE_TAG_SIZE) == 0   ? 24
                  : memcmp(header, "RAW_0002", FILE_TAG_SIZE) == 0 ? 32
                                                                   : 0;
    if (!size)
        return fail_unsupported(error, "offset 0: the file header %.8s is of an unknown version",
                                header);
    if (count < size)
        return fail_truncated(error, 0, "the file header", size, count);
    if (load_le16(header + FILE_TAG_SIZE) != size)
        reader_warn(reader, FILE_TAG_SIZE, "the file header gives its size as %u, not %zu",
                    load_le16(header + FILE_TAG_SIZE), size);
    reading->offset = size;
    reading->run = size == 32 ? load_le32(header + 16) : 0;
    reading->promised_size = load_le64(header + size - 8);
    return true;
}

static bool read_record(struct reader *reader, struct frd_record *record, struct error *error)
{
    struct frd_reading *reading = reader->state;
    struct window *window = &reader->window;
    uint64_t offset = reading->offset + reading->padding;
    *record = (struct frd_record){.offset = reading->offset};
    if (reading->padding > READER_MAX_EVENT_SIZE)
        return fail_at(error, reading->offset, "padding cannot have %u bytes", reading->padding);
    if (reading->padding && !exists(window, offset - 1))
        return fail_truncated(error, reading->offset, "the padding", reading->padding,
                              window_end(window) - reading->offset);
    if (!frd_read_header(window, offset, record, error))
        return false;
    uint64_t size = record->end - record->payload, effort = 0;
    if (size > READER_MAX_EVENT_SIZE)
        return reader_refuse(reader, error, offset,
                             "an event of %" PRIu64 " bytes; the limit is %zu", size,
                             READER_MAX_EVENT_SIZE);
    // Version 2 needs no trailers, but has no checksum either to show that its sizes are right.
    if (frd_check_payload(window, record, &effort, error)
            ? check_record_end(window, record, &effort, error)
            : record->version == 2 && is_boundary(window, record->end))
        return true;
    reading->effort += effort;
    return false;
}

static void take_event(struct reader *reader, const struct frd_record *record, struct event *event)
{
    struct frd_reading *reading = reader->state;
    frd_take_feds(&reader->window, record, event);
    event->run = reading->run = record->id.run;
    event->lumi = record->id.lumi;
    event->number = tcds_event_number(event, record->id.number);
    reader->header_number = record->id.number;
    uint32_t computed = frd_compute_checksum(&reader->window, record);
    if (computed != record->checksum)
        reader_warn(reader, record->offset,
                    "event " EVENT_ID_FORMAT " has the checksum 0x%08x, but its bytes give 0x%08x",
                    EVENT_ID(event), record->checksum, computed);
    reading->offset = record->end;
    reading->padding = record->padding;
    window_release(&reader->window, record->end);
}

static bool check_packing(struct reader *reader, struct error *error)
{
    struct frd_reading *reading = reader->state;
    if (!reader->window.packing)
        return true;
    uint64_t stored = (uint64_t)lseek(reader->descriptor, 0, SEEK_CUR);
    if (++reading->record_count > EVENTS_PER_STORED_BYTE * stored)
        return reader_refuse(reader, error, reading->offset,
                             "its %s data unpacks to more than the limit of %d events a byte; "
                             "skipped the rest of the file",
                             reader->window.packing, EVENTS_PER_STORED_BYTE);
    return reader_check_unpacked(reader, reading->offset, stored, error);
}

static bool is_at_end(struct reader *reader)
{
    const struct frd_reading *reading = reader->state;
    uint64_t offset = reading->offset + reading->padding;
    return reading->padding <= READER_MAX_EVENT_SIZE && !exists(&reader->window, offset) &&
           window_end(&reader->window) == offset;
}

static bool check_end(struct reader *reader, struct error *error)
{
    const struct frd_reading *reading = reader->state;
    uint64_t end = window_end(&reader->window);
    return reader_check_window(reader, error) &&
           (reading->promised_size <= end ||
            fail_at(error, end, "truncated: the file header promises %" PRIu64 " bytes",
                    reading->promised_size));
}

static enum step next_of_frd(struct reader *reader, struct event *event, struct error *error)
{
    while (!is_at_end(reader)) {
        struct frd_record record;
        if (!check_packing(reader, error))
            return STEP_FAILED;
        if (read_record(reader, &record, error)) {
            take_event(reader, &record, event);
            return STEP_ITEM;
        }
        if (!skip_damage(reader, &record, error))
            return STEP_FAILED;
    }
    return check_end(reader, error) ? STEP_END : STEP_FAILED;
}

const struct format frd_format = {
    "frd", sizeof(struct frd_reading), recognise, open_frd, next_of_frd, NULL};
