#include "corpus/root/compression.h"

#include "core/bytes.h"
#include "core/memory.h"

#include <lz4.h>
#include <lzma.h>
#include <xxhash.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define LZ4_HASH_SIZE 8
#define XZ_MEMORY_LIMIT ((uint64_t)80 << 20) // the highest preset needs 65 MiB

static bool unpack_zlib(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    uLongf filled = room_size;
    return uncompress(room, &filled, data, size) == Z_OK && filled == room_size;
}

// ROOT's oldest algorithm is deflate with no header and no checksum.
static bool unpack_deflate(const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    z_stream stream = {.next_in = data, .avail_in = (uInt)size, .avail_out = (uInt)room_size};
    stream.next_out = room;
    bool good = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return good;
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

static const struct compression compressions[] = {
    {"ZL", "zlib", unpack_zlib}, {"CS", "deflate", unpack_deflate}, {"ZS", "zstd", unpack_zstd},
    {"XZ", "xz", unpack_xz},     {"L4", "LZ4", unpack_lz4},
};

const struct compression *compression_find(const uint8_t *letters)
{
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (memcmp(letters, compressions[i].letters, 2) == 0)
            return &compressions[i];
    return NULL;
}
