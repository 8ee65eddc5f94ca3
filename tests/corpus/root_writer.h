// Writes as much of a ROOT file as the reader looks at, apart from the product's code.
#pragma once

#include "core/bytes.h"
#include "tests/corpus/events.h"

#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#define COLLECTION "FEDRawDataCollection_rawDataCollector__LHC.obj"
#define SLOTS 24 // unless an event has higher ids
#define TCDS_SLOTS 1025

struct style {
    const char *algorithm; // its two letters, or NULL
    size_t chunk_size;
    bool large; // 64-bit offsets
    bool old;   // class checksums and 32-bit event numbers
};

static inline void store(uint8_t *place, size_t size, uint64_t number)
{
    for (; size--; number >>= 8)
        place[size] = (uint8_t)number;
}

static inline void put(struct buffer *out, size_t size, uint64_t number)
{
    store(buffer_extend(out, size), size, number);
}

static inline void put_text(struct buffer *out, const char *text)
{
    if (strlen(text) >= 255)
        put(out, 1, 255);
    put(out, strlen(text) >= 255 ? 4 : 1, strlen(text));
    buffer_print(out, "%s", text);
}

static inline size_t begin_object(struct buffer *out, uint16_t version)
{
    size_t start = out->size;
    put(out, 6, version);
    put(out, version ? 0 : 4, 0xC0FFEE);
    return start;
}

static inline void end_object(struct buffer *out, size_t start)
{
    store(out->bytes + start, 4, 0x40000000 | (out->size - start - 4));
}

static inline void put_collection(struct buffer *out, const struct event *event, bool old)
{
    size_t collection = begin_object(out, old ? 0 : 11);
    end_object(out, begin_object(out, old ? 0 : 10));
    size_t vector = begin_object(out, 0x4009);
    put(out, old ? 6 : 2, old ? 0xC0FFEE : 10);
    uint32_t slot_count = event_find_fed(event, TCDS_SLOTS - 1) ? TCDS_SLOTS : SLOTS;
    put(out, 4, slot_count);
    size_t slots = begin_object(out, 9);
    for (uint32_t id = 0; id < slot_count; id++) {
        const struct fed *fed = event_find_fed(event, id);
        put(out, 4, fed ? fed->block.size : 0);
        if (fed)
            buffer_append(out, fed->block.bytes, fed->block.size);
    }
    end_object(out, slots);
    end_object(out, vector);
    end_object(out, collection);
}

static inline void put_identity(struct buffer *out, const struct event *event, bool old)
{
    end_object(out, begin_object(out, 10));
    size_t id = begin_object(out, old ? 0 : 11);
    put(out, 4, event->run);
    put(out, 4, event->lumi);
    put(out, old ? 4 : 8, event->number);
    end_object(out, id);
    put(out, 8, 0);
}

static inline void put_chunk(struct buffer *out, const char *algorithm, const uint8_t *data,
                             size_t size)
{
    uint8_t room[4096];
    size_t packed = sizeof room;
    if (strcmp(algorithm, "ZL") == 0) {
        assert_int_equal(compress(room, &packed, data, size), Z_OK);
    } else if (strcmp(algorithm, "CS") == 0) {
        assert_int_equal(compress(room, &packed, data, size), Z_OK);
        memmove(room, room + 2, packed -= 6); // without zlib's header and checksum
    } else if (strcmp(algorithm, "XZ") == 0) {
        packed = 0;
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, data, size, room,
                                                 &packed, sizeof room),
                         LZMA_OK);
    } else if (strcmp(algorithm, "L4") == 0) {
        packed = 8 + (size_t)LZ4_compress_default((const char *)data, (char *)room + 8, (int)size,
                                                  sizeof room - 8);
        store(room, 8, XXH64(room + 8, packed - 8, 0));
    } else {
        packed = ZSTD_compress(room, sizeof room, data, size, 4);
    }
    buffer_print(out, "%s\1", algorithm);
    buffer_append(out, &packed, 3);
    buffer_append(out, &size, 3);
    buffer_append(out, room, packed);
}

// The baskets that the file has of the branch whose class, name and tree end it.
static inline size_t count_earlier(const struct buffer *file, size_t texts)
{
    size_t count = 0;
    for (size_t offset = 0; offset < texts; offset++)
        count += memcmp(file->bytes + offset, file->bytes + texts, file->size - texts) == 0;
    return count;
}

static inline void put_basket(struct buffer *file, struct style style, const char *tree,
                              const char *branch, const struct event *events, size_t count)
{
    size_t start = file->size;
    buffer_extend(file, style.large ? 34 : 26);
    size_t texts = file->size;
    put_text(file, "TBasket");
    put_text(file, branch);
    put_text(file, tree);
    store(file->bytes + start + 16, 2, count_earlier(file, texts));
    buffer_extend(file, 19);
    size_t key_size = file->size - start;

    struct buffer body = {0}, table = {0};
    put(&table, 4, count + 1);
    for (size_t i = 0; i < count; i++) {
        put(&table, 4, key_size + body.size);
        (strcmp(branch, "EventAuxiliary") != 0 ? put_collection : put_identity)(&body, &events[i],
                                                                                style.old);
    }
    put(&table, 4, 0);
    store(file->bytes + file->size - 9, 4, count);
    store(file->bytes + file->size - 5, 4, key_size + body.size);
    buffer_append(&body, table.bytes, table.size);

    for (size_t done = 0; style.algorithm && done < body.size; done += style.chunk_size)
        put_chunk(file, style.algorithm, body.bytes + done,
                  MIN(style.chunk_size, body.size - done));
    // As in ROOT, equal sizes mean that the body is stored as it is.
    if (!style.algorithm || file->size - start - key_size == body.size) {
        buffer_resize(file, start + key_size);
        buffer_append(file, body.bytes, body.size);
    }
    store(file->bytes + start, 4, file->size - start);
    store(file->bytes + start + 4, 2, style.large ? 1004 : 4);
    store(file->bytes + start + 6, 4, body.size);
    store(file->bytes + start + 14, 2, key_size);
    store(file->bytes + 12, style.large ? 8 : 4, file->size);
    buffer_free(&body);
    buffer_free(&table);
}

static inline struct buffer begin_file(struct style style)
{
    struct buffer file = {0};
    buffer_print(&file, "root");
    put(&file, 4, style.large ? 1062400 : 62400);
    put(&file, 4, 24);
    buffer_resize(&file, 24);
    return file;
}
