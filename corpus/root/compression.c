#include "corpus/root/compression.h"

#include "core/bytes.h"
#include "core/memory.h"
#include "corpus/format.h"

#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK_HEADER_SIZE 9
#define LZ4_HASH_SIZE 8
#define XZ_MEMORY_LIMIT ((uint64_t)80 << 20) // the highest preset needs 65 MiB

// Each is true if the data was good and filled the room exactly.

static bool unpack_zlib(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    uLongf filled = room_size;
    return uncompress(room, &filled, data, size) == Z_OK && filled == room_size;
}

static bool unpack_zstd(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    return ZSTD_decompress(room, room_size, data, size) == room_size;
}

static bool unpack_xz(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    uint64_t limit = XZ_MEMORY_LIMIT;
    size_t used = 0, filled = 0;
    return lzma_stream_buffer_decode(&limit, 0, NULL, data, &used, size, room, &filled,
                                     room_size) == LZMA_OK &&
           filled == room_size;
}

// A bare LZ4 block has no checksum, so ROOT puts a hash of it in front.
static bool unpack_lz4(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    if (size < LZ4_HASH_SIZE)
        return false;
    const char *block = (const char *)data + LZ4_HASH_SIZE;
    size -= LZ4_HASH_SIZE;
    return XXH64(block, size, 0) == load_be64(data) &&
           LZ4_decompress_safe(block, (char *)room, (int)size, (int)room_size) == (int)room_size;
}

static const struct algorithm {
    const char *letters, *name;
    bool (*unpack)(const uint8_t *data, size_t size, uint8_t *room, size_t room_size);
} algorithms[] = {
    {"ZL", "zlib", unpack_zlib},
    {"ZS", "zstd", unpack_zstd},
    {"XZ", "xz", unpack_xz},
    {"L4", "LZ4", unpack_lz4},
};

static const struct algorithm *find_algorithm(const uint8_t *chunk)
{
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (memcmp(chunk, algorithms[i].letters, 2) == 0)
            return &algorithms[i];
    return NULL;
}

bool root_decompress(const struct buffer *stored, uint64_t offset, size_t size, struct buffer *body,
                     struct error *error)
{
    buffer_resize(body, 0);
    for (size_t next = 0; body->size < size;) {
        if (stored->size - next < CHUNK_HEADER_SIZE)
            return fail_at(error, offset + next, "the chunks hold %zu of the record's %zu bytes",
                           body->size, size);
        const uint8_t *chunk = stored->bytes + next;
        const struct algorithm *algorithm = find_algorithm(chunk);
        size_t packed = load_le32(chunk + 2) >> 8, full = load_le32(chunk + 5) >> 8;
        if (!algorithm)
            return fail_at(error, offset + next, "an unknown compression, \"%.2s\"", chunk);
        if (packed > stored->size - next - CHUNK_HEADER_SIZE || full > size - body->size)
            return fail_at(error, offset + next, "a chunk is larger than its record");
        if (!algorithm->unpack(chunk + CHUNK_HEADER_SIZE, packed, buffer_extend(body, full), full))
            return fail_at(error, offset + next, "damaged %s data", algorithm->name);
        next += CHUNK_HEADER_SIZE + packed;
    }
    return true;
}
