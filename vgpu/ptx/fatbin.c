//     header   0: u32 magic | 6: u16 header size | 8: u64 size of all entries
//     entry    0: u16 kind | 4: u32 header size | 8: u64 padded size | 16: u32 compressed size
//              20: u32 offset of the options' (offset, length) | 28: u32 architecture
//              40: u64 flags | 56: u64 uncompressed size; the payload follows the header
#include "vgpu/ptx/fatbin.h"

#include "core/bytes.h"
#include "vgpu/ptx/module.h"

#include <lz4.h>
#include <zstd.h>

#define MAGIC 0xBA55ED50U
#define HEADER_SIZE 16
#define ENTRY_SIZE 64
#define KIND_PTX 1
#define TEXT_LIMIT ((size_t)1 << 30)

enum { FLAG_DEBUG = 0x2, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

size_t fatbin_size(const uint8_t *bytes)
{
    return load_le32(bytes) == MAGIC ? load_le16(bytes + 6) + load_le64(bytes + 8) : HEADER_SIZE;
}

static uint32_t preference(const uint8_t *entry)
{
    uint32_t architecture = load_le32(entry + 28);
    return architecture <= PTX_ARCHITECTURE ? PTX_ARCHITECTURE - architecture : architecture;
}

static bool has_option(const uint8_t *entry, const char *option)
{
    size_t header_size = load_le32(entry + 4), pair = load_le32(entry + 20);
    if (!pair || pair + 8 > header_size)
        return false;
    size_t offset = load_le32(entry + pair), length = load_le32(entry + pair + 4);
    return offset + length <= header_size && memmem(entry + offset, length, option, strlen(option));
}

static bool unpack(const uint8_t *entry, struct buffer *text, struct error *error)
{
    const char *payload = (const char *)entry + load_le32(entry + 4);
    size_t padded = load_le64(entry + 8), packed = load_le32(entry + 16);
    uint64_t flags = load_le64(entry + 40);
    size_t size = flags & (FLAG_LZ4 | FLAG_ZSTD) ? load_le64(entry + 56) : padded;
    if (size > TEXT_LIMIT || packed > padded || packed > TEXT_LIMIT)
        return fail(error, "the sizes of the PTX do not fit, or exceed %zu bytes", TEXT_LIMIT);

    buffer_resize(text, size);
    char *out = (char *)text->bytes;
    bool whole = true;
    if (flags & FLAG_ZSTD)
        whole = ZSTD_decompress(out, size, payload, packed) == size;
    else if (flags & FLAG_LZ4)
        whole = LZ4_decompress_safe(payload, out, (int)packed, (int)size) == (int)size;
    else
        memcpy(out, payload, size);
    buffer_resize(text, strlen(out));
    return whole || fail(error, "the PTX does not decompress");
}

bool fatbin_extract(const uint8_t *bytes, size_t size, struct fatbin_ptx *ptx, struct error *error)
{
    if (size < HEADER_SIZE || load_le32(bytes) != MAGIC)
        return fail(error, "fat binary, offset 0: wrong magic number");
    size_t offset = load_le16(bytes + 6), entries = load_le64(bytes + 8);
    if (offset < HEADER_SIZE || offset > size || entries > size - offset)
        return fail(error, "fat binary, offset 6: the sizes exceed its %zu bytes", size);

    const uint8_t *best = NULL;
    for (size_t end = offset + entries; offset < end;) {
        const uint8_t *entry = bytes + offset;
        size_t left = end - offset, header_size = left < ENTRY_SIZE ? 0 : load_le32(entry + 4);
        if (header_size < ENTRY_SIZE || header_size > left ||
            load_le64(entry + 8) > left - header_size)
            return fail(error, "fat binary, offset %zu: the entry is cut off", offset);
        if (load_le16(entry) == KIND_PTX && (!best || preference(entry) < preference(best)))
            best = entry;
        offset += header_size + load_le64(entry + 8);
    }
    if (!best)
        return fail_unsupported(error, "the device code holds no PTX: build it with -arch=sm_75, "
                                       "or add -gencode arch=compute_75,code=compute_75");
    ptx->may_fuse = !(load_le64(best + 40) & FLAG_DEBUG) && !has_option(best, "fmad false") &&
                    !has_option(best, "fmad=false");
    return unpack(best, &ptx->text, error) ||
           fail_within(error, "fat binary, offset %zu", (size_t)(best - bytes));
}
