#include "core/streams/source.h"

#include "core/memory.h"

#include <errno.h>
#include <iconv.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define INPUT_SIZE ((size_t)32 << 10)
#define SAMPLE_SIZE 1024
#define LAYER_LIMIT 4
#define XZ_MEMORY_LIMIT ((uint64_t)128 << 20)

// A step of a decoder moves both ends forward.
struct flow {
    const char *input;
    size_t input_size;
    char *output;
    size_t output_size;
};

// Sources stack: each decodes what the one below it gives, and the lowest reads a descriptor.
struct source {
    struct source *below;
    const struct format *format;
    union {
        z_stream gzip;
        ZSTD_DCtx *zstd;
        lzma_stream xz;
        LZ4F_dctx *lz4;
        iconv_t converter;
    };
    bool whole; // the decoder stands between two frames
    bool ended;
    bool failed;
    struct error error;

    int descriptor;   // or -1
    const char *next; // what was fetched and is not yet used
    size_t available;
    char fetched[INPUT_SIZE];
};

struct format {
    const char *name;
    const char *magic;
    void (*open)(struct source *source);
    bool (*step)(struct source *source, struct flow *flow); // false for damage
    void (*close)(struct source *source);
};

static void advance(struct flow *flow, size_t taken, size_t given)
{
    *flow = (struct flow){flow->input + taken, flow->input_size - taken, flow->output + given,
                          flow->output_size - given};
}

static void gzip_open(struct source *source)
{
    inflateInit2(&source->gzip, MAX_WBITS + 16);
}

static bool gzip_step(struct source *source, struct flow *flow)
{
    z_stream *stream = &source->gzip;
    stream->next_in = (const Bytef *)flow->input;
    stream->avail_in = (uInt)flow->input_size;
    stream->next_out = (Bytef *)flow->output;
    stream->avail_out = (uInt)flow->output_size;
    int result = inflate(stream, Z_NO_FLUSH);
    advance(flow, flow->input_size - stream->avail_in, flow->output_size - stream->avail_out);
    source->whole = result == Z_STREAM_END;
    return source->whole ? inflateReset(stream) == Z_OK : result == Z_OK || result == Z_BUF_ERROR;
}

static void gzip_close(struct source *source)
{
    inflateEnd(&source->gzip);
}

static void zstd_open(struct source *source)
{
    source->zstd = ZSTD_createDCtx();
}

static bool zstd_step(struct source *source, struct flow *flow)
{
    ZSTD_inBuffer input = {flow->input, flow->input_size, 0};
    ZSTD_outBuffer output = {flow->output, flow->output_size, 0};
    size_t result = ZSTD_decompressStream(source->zstd, &output, &input);
    advance(flow, input.pos, output.pos);
    source->whole = result == 0;
    return !ZSTD_isError(result);
}

static void zstd_close(struct source *source)
{
    ZSTD_freeDCtx(source->zstd);
}

static void xz_open(struct source *source)
{
    source->whole = lzma_stream_decoder(&source->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static bool xz_step(struct source *source, struct flow *flow)
{
    lzma_stream *stream = &source->xz;
    stream->next_in = (const uint8_t *)flow->input;
    stream->avail_in = flow->input_size;
    stream->next_out = (uint8_t *)flow->output;
    stream->avail_out = flow->output_size;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    advance(flow, flow->input_size - stream->avail_in, flow->output_size - stream->avail_out);
    source->whole = false;
    if (result == LZMA_STREAM_END)
        xz_open(source);
    return source->whole || result == LZMA_OK || result == LZMA_BUF_ERROR;
}

static void xz_close(struct source *source)
{
    lzma_end(&source->xz);
}

static void lz4_open(struct source *source)
{
    LZ4F_createDecompressionContext(&source->lz4, LZ4F_VERSION);
}

static bool lz4_step(struct source *source, struct flow *flow)
{
    size_t taken = flow->input_size, given = flow->output_size;
    size_t result = LZ4F_decompress(source->lz4, flow->output, &given, flow->input, &taken, NULL);
    if (LZ4F_isError(result))
        return false;
    advance(flow, taken, given);
    source->whole = result == 0;
    return true;
}

static void lz4_close(struct source *source)
{
    LZ4F_freeDecompressionContext(source->lz4);
}

static void utf16_open(struct source *source)
{
    source->converter = iconv_open("UTF-8", "UTF-16");
}

static bool utf16_step(struct source *source, struct flow *flow)
{
    source->whole = true;
    return iconv(source->converter, (char **)&flow->input, &flow->input_size, &flow->output,
                 &flow->output_size) != (size_t)-1 ||
           errno == E2BIG || errno == EINVAL;
}

static void utf16_close(struct source *source)
{
    iconv_close(source->converter);
}

static const struct format formats[] = {
    {"gzip", "\x1f\x8b", gzip_open, gzip_step, gzip_close},
    {"zstd", "\x28\xb5\x2f\xfd", zstd_open, zstd_step, zstd_close},
    {"zstd", "\x50\x2a\x4d\x18", zstd_open, zstd_step, zstd_close}, // as pzstd starts
    {"xz", "\3757zXZ", xz_open, xz_step, xz_close},
    {"lz4", "\x04\x22\x4d\x18", lz4_open, lz4_step, lz4_close},
    {"UTF-16", "\xff\xfe", utf16_open, utf16_step, utf16_close},
    {"UTF-16", "\xfe\xff", utf16_open, utf16_step, utf16_close},
};

// These may hold logs, so they must not pass for files with no crash in them.
static const struct {
    size_t offset;
    const char *magic;
} archives[] = {{257, "ustar"},  {0, "PK\3\4"},   {4, "1AY&SY"},          {0, "7z\xbc\xaf"},
                {0, "Rar!\x1a"}, {0, "\x1f\x9d"}, {0, "\x02\x21\x4c\x18"}};

static size_t read_descriptor(struct source *source, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && !source->ended) {
        ssize_t count = read(source->descriptor, bytes + done, size - done);
        if (count < 0 && errno == EINTR)
            continue;
        source->failed = count < 0 && !fail_errno(&source->error, "cannot read");
        source->ended = count <= 0;
        done += (size_t)MAX(count, 0);
    }
    return done;
}

static size_t produce(struct source *source, char *bytes, size_t size);

// Tops up what is available. False if there is no more.
static bool fetch(struct source *source)
{
    if (source->ended)
        return false;
    memmove(source->fetched, source->next, source->available);
    source->next = source->fetched;
    size_t count =
        produce(source, source->fetched + source->available, INPUT_SIZE - source->available);
    source->available += count;
    return count > 0;
}

// May leave a few bytes of the room unused, since a character is never split.
static size_t decode(struct source *source, char *bytes, size_t size)
{
    struct source *below = source->below;
    struct flow flow = {.output = bytes, .output_size = size};
    while (flow.output_size >= 4 && !source->ended) {
        bool was_whole = source->whole;
        size_t room = flow.output_size;
        flow.input = below->next;
        flow.input_size = MIN(below->available, INPUT_SIZE);
        bool sound = source->format->step(source, &flow);
        size_t taken = (size_t)(flow.input - below->next);
        below->next += taken;
        below->available -= taken;
        if (sound && (taken || flow.output_size < room || fetch(below)))
            continue;
        source->ended = true;
        source->failed = !sound || !was_whole;
        fail(&source->error, "its %s data is %s", source->format->name,
             sound ? "cut off" : "damaged");
    }
    return size - flow.output_size;
}

static size_t produce(struct source *source, char *bytes, size_t size)
{
    return source->format ? decode(source, bytes, size) : read_descriptor(source, bytes, size);
}

static bool has_magic(const struct source *source, size_t offset, const char *magic)
{
    return source->available >= offset + strlen(magic) &&
           memcmp(source->next + offset, magic, strlen(magic)) == 0;
}

static struct source *add_decoders(struct source *source)
{
    for (int layer = 0; layer < LAYER_LIMIT; layer++) {
        fetch(source);
        size_t i = 0;
        while (i < COUNT_OF(formats) && !has_magic(source, 0, formats[i].magic))
            i++;
        if (i == COUNT_OF(formats))
            break;
        struct source *above = memory_allocate(1, sizeof *above);
        above->below = source;
        above->format = &formats[i];
        above->next = above->fetched;
        above->format->open(above);
        source = above;
    }
    fetch(source);
    return source;
}

struct source *source_of_descriptor(int descriptor)
{
    struct source *source = memory_allocate(1, sizeof *source);
    source->descriptor = descriptor;
    source->next = source->fetched;
    return add_decoders(source);
}

struct source *source_of_bytes(const void *bytes, size_t size)
{
    struct source *source = memory_allocate(1, sizeof *source);
    source->descriptor = -1;
    source->next = size ? bytes : "";
    source->available = size;
    source->ended = true;
    return add_decoders(source);
}

// NULs prove nothing: a log that was truncated under its writer starts with a hole.
enum content source_content(struct source *source)
{
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        if (has_magic(source, archives[i].offset, archives[i].magic))
            return CONTENT_ARCHIVE;
    size_t size = MIN(source->available, SAMPLE_SIZE), controls = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)source->next[i];
        controls += byte < ' ' && !strchr("\a\b\t\n\v\f\r\x1a\x1b", byte);
    }
    return controls > 2 + size / 64 ? CONTENT_BINARY : CONTENT_TEXT;
}

const char *source_packing(const struct source *source)
{
    return source->format ? source->format->name : NULL;
}

size_t source_read(struct source *source, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t count = MIN(source->available, size - done);
        memcpy(bytes + done, source->next, count);
        source->next += count;
        source->available -= count;
        done += count;
        if (size - done >= INPUT_SIZE)
            done += produce(source, bytes + done, size - done);
        if (done < size && !fetch(source))
            break;
    }
    return done;
}

bool source_close(struct source *source, struct error *error)
{
    bool sound = true;
    while (source) {
        struct source *below = source->below;
        if (source->failed) {
            *error = source->error;
            sound = false;
        }
        if (source->format)
            source->format->close(source);
        free(source);
        source = below;
    }
    return sound;
}
