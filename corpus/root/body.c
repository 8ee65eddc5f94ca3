#include "corpus/root/body.h"

#include "core/memory.h"
#include "corpus/root/compression.h"

#define CHUNK_HEADER_SIZE 9

static void lose(struct body *body, size_t from, size_t to, const struct error *cause)
{
    if (body->lost_to == 0) {
        body->lost_from = from;
        body->cause = *cause;
    }
    body->lost_to = to;
}

// False if the chunks after this one cannot be found either.
static bool unpack_chunk(struct reader *reader, struct body *body, size_t *done,
                         struct buffer *chunk, struct error *error)
{
    const struct basket *basket = body->basket;
    uint64_t offset = basket->offset + basket->key_size + *done;
    size_t left = basket->present_size - *done, start = body->bytes.size;
    if (left < CHUNK_HEADER_SIZE)
        return fail_at(error, offset, "the chunks hold %zu of the record's %u bytes", start,
                       basket->body_size);
    if (!reader_fetch(reader, offset, CHUNK_HEADER_SIZE, "a chunk", chunk, error))
        return false;
    const struct compression *compression = compression_find(chunk->bytes);
    size_t packed = load_le32(chunk->bytes + 2) >> 8, full = load_le32(chunk->bytes + 5) >> 8;
    if (!compression)
        return fail_at(error, offset, "an unknown compression, \"%.2s\"", chunk->bytes);
    if (packed > left - CHUNK_HEADER_SIZE || full > basket->body_size - start || full == 0)
        return fail_at(error, offset, "a chunk %s",
                       basket->present_size < basket->stored_size ? "is cut off"
                                                                  : "does not fit its record");
    if (!reader_fetch(reader, offset + CHUNK_HEADER_SIZE, packed, "a chunk", chunk, error))
        return false;
    if (!compression->unpack(chunk->bytes, packed, buffer_extend(&body->bytes, full), full)) {
        fail_at(error, offset, "damaged %s data", compression->name);
        lose(body, start, start + full, error);
    }
    *done += CHUNK_HEADER_SIZE + packed;
    return true;
}

static bool load_bytes(struct reader *reader, struct body *body, struct error *error)
{
    const struct basket *basket = body->basket;
    uint64_t start = basket->offset + basket->key_size;
    if (basket->body_size > MAX_BASKET_SIZE)
        return reader_refuse(reader, error, basket->offset,
                             "a basket of %u bytes; the limit is %zu", basket->body_size,
                             MAX_BASKET_SIZE);
    if (basket->stored_size == basket->body_size || basket->present_size == basket->body_size)
        return reader_fetch(reader, start, basket->present_size, "a basket", &body->bytes, error) &&
               (basket->present_size == basket->body_size ||
                fail_at(error, start + basket->present_size, "a basket is cut off"));
    struct buffer chunk = {0};
    bool good = true;
    for (size_t done = 0; good && body->bytes.size < basket->body_size;)
        good = unpack_chunk(reader, body, &done, &chunk, error);
    buffer_free(&chunk);
    return good;
}

// Overrun if any of it is lost.
static struct scan sound_part(const struct body *body, size_t start, size_t end)
{
    if (start > end || end > body->bytes.size || (start < body->lost_to && end > body->lost_from))
        return (struct scan){body->bytes.bytes, 0, true};
    return (struct scan){body->bytes.bytes + start, end - start, false};
}

// After the entries come their count plus one and the start of each, counted from the key's start.
static struct scan table_of(const struct body *body)
{
    const struct basket *basket = body->basket;
    return sound_part(body, (size_t)basket->entries_end - basket->key_size, basket->body_size);
}

void body_load(struct reader *reader, const struct basket *basket, struct body *body)
{
    struct error cause;
    buffer_free(&body->bytes);
    *body = (struct body){.basket = basket};
    buffer_resize(&body->bytes, 0);
    fail_at(&body->cause, basket->offset, "a basket holds malformed entries");
    if (!load_bytes(reader, body, &cause))
        lose(body, body->bytes.size, SIZE_MAX, &cause);
    struct scan table = table_of(body);
    bool agrees = scan_number(&table, 4) == (uint64_t)basket->entry_count + 1;
    body->miscounted = !table.overrun && !agrees;
    body->has_table = agrees && table.size / 4 >= basket->entry_count;
}

bool body_entry(struct body *body, size_t index, struct scan *entry)
{
    const struct basket *basket = body->basket;
    size_t start = body->next;
    if (body->has_table) {
        struct scan table = table_of(body);
        scan_take(&table, 4 + 4 * index);
        start = scan_number(&table, 4) - basket->key_size;
        body->next =
            (index + 1 < basket->entry_count ? scan_number(&table, 4) : basket->entries_end) -
            basket->key_size;
    } else {
        struct scan count = sound_part(body, start, start + 4);
        body->next = start + 4 + (scan_number(&count, 4) ^ BYTE_COUNT_FLAG);
    }
    *entry = sound_part(body, start, body->next);
    return !entry->overrun;
}
