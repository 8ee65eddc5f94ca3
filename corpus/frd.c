#include "corpus/frd.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/text.h"
#include "corpus/fed.h"
#include "corpus/reader.h"
#include "corpus/tcds.h"

#include <stdlib.h>

#define EVENT_VERSION 6
#define EVENT_HEADER_SIZE 24
#define FILE_HEADER_SIZE 32
#define CRC32C_POLYNOMIAL 0x82F63B78U

static uint32_t crc_table[256];

__attribute__((constructor)) static void make_crc_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
        crc_table[byte] = crc;
    }
}

#ifdef __x86_64__
// The processor's own instruction is many times as fast as the table.
__attribute__((target("sse4.2"))) static uint32_t crc_of_words(const uint8_t *bytes, size_t size)
{
    uint64_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i += 8)
        crc = __builtin_ia32_crc32di(crc, load_le64(bytes + i));
    return (uint32_t)crc;
}
#endif

uint32_t frd_crc32c(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) {
        done = size - size % 8;
        crc = crc_of_words(bytes, done);
    }
#endif
    for (size_t i = done; i < size; i++)
        crc = crc >> 8 ^ crc_table[(uint8_t)(crc ^ bytes[i])];
    return ~crc;
}

// The file has no table of contents, so each block must tell its own length and id.
static bool check_fed(const struct fed *fed, struct error *error)
{
    const struct buffer *block = &fed->block;
    if (block->size % FED_WORD)
        return fail_unsupported(error, "its %zu bytes are not whole words", block->size);
    size_t stated = fed_stated_size(block->bytes + block->size - FED_WORD);
    if (stated != block->size)
        return fail_unsupported(error, "it has %zu bytes and its trailer says %zu", block->size,
                                stated);
    if (fed_read_header(block).id != fed->id)
        return fail_unsupported(error, "its header says FED %u", fed_read_header(block).id);
    if (is_tcds(fed->id) && block->size < TCDS_SIZE)
        return fail_unsupported(error, "a TCDS record of %zu bytes, not %d", block->size,
                                TCDS_SIZE);
    return true;
}

static bool check_event(const struct event *event, struct error *error)
{
    size_t tcds_count = 0;
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct fed *fed = &event->feds[i];
        if (fed->block.size == 0)
            continue;
        if (!check_fed(fed, error))
            return fail_within(error, "FED %u", fed->id);
        if (is_tcds(fed->id) && ++tcds_count > 1)
            return fail_unsupported(error, "FED %u: a second TCDS record", fed->id);
    }
    return event_size(event) <= READER_MAX_EVENT_SIZE ||
           fail_unsupported(error, "%zu bytes; the limit is %zu", event_size(event),
                            READER_MAX_EVENT_SIZE);
}

static void store_file_header(struct frd_file *file)
{
    uint8_t *header = file->bytes.bytes;
    store_le64(header, load_le64("RAW_0002"));
    store_le16(header + 8, FILE_HEADER_SIZE);
    store_le32(header + 12, file->event_count);
    store_le32(header + 16, file->run);
    store_le32(header + 20, file->lumi);
    store_le64(header + 24, file->bytes.size);
}

bool frd_append(struct frd_file *file, const struct event *event, struct error *error)
{
    if (!check_event(event, error))
        return false;
    if (file->event_count++ == 0)
        buffer_resize(&file->bytes, FILE_HEADER_SIZE);
    size_t start = file->bytes.size, size = event_size(event);
    buffer_extend(&file->bytes, EVENT_HEADER_SIZE);
    for (size_t i = 0; i < event->fed_count; i++)
        buffer_append(&file->bytes, event->feds[i].block.bytes, event->feds[i].block.size);

    uint8_t *header = file->bytes.bytes + start;
    store_le16(header, EVENT_VERSION);
    store_le32(header + 4, event->run);
    store_le32(header + 8, event->lumi);
    store_le32(header + 12, (uint32_t)event->number);
    store_le32(header + 16, (uint32_t)size);
    store_le32(header + 20, frd_crc32c(header + EVENT_HEADER_SIZE, size));
    store_file_header(file);
    return true;
}

static bool holds(const char *path, const struct buffer *bytes)
{
    struct buffer content = {0};
    struct error ignored;
    bool same = file_read(path, bytes->size, &content, &ignored) && content.size == bytes->size &&
                memcmp(content.bytes, bytes->bytes, bytes->size) == 0;
    buffer_free(&content);
    return same;
}

char *frd_save(const struct frd_file *file, const char *folder, struct error *error)
{
    for (uint32_t index = 0;; index++) {
        char *path =
            text_format("%s/run%06u_ls%04u_index%06u.raw", folder, file->run, file->lumi, index);
        bool taken = file_exists(path);
        if (taken ? holds(path, &file->bytes)
                  : file_write(path, file->bytes.bytes, file->bytes.size, error))
            return path;
        free(path);
        if (!taken)
            return NULL;
    }
}
