#include "vgpu/codegen/entry.h"

#include "core/file.h"
#include "core/text.h"
#include "vgpu/codegen/prelude/abi.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define LIBRARY_LIMIT ((size_t)1 << 31)

char *entry_path(const char *folder, const struct compilation *compilation,
                 const char *circumstances)
{
    const struct ptx_module *module = compilation->module;
    struct buffer key = {0};
    buffer_print(&key, "%s %s %s ", circumstances, translator_identity, compilation->kernel->name);
    buffer_append(&key, &compilation->options, sizeof compilation->options);
    for (size_t i = 0; i < module->unit_count; i++) {
        buffer_append(&key, module->units[i]->hash, sizeof module->units[i]->hash);
        buffer_print(&key, "%d", module->units[i]->may_fuse);
    }
    XXH128_hash_t hash = XXH3_128bits(key.bytes, key.size);
    buffer_free(&key);
    return text_format("%s/%016" PRIx64 "%016" PRIx64 ".so", folder, hash.high64, hash.low64);
}

static uint64_t checksum(const char *path, const struct buffer *library)
{
    return XXH3_64bits_withSeed(library->bytes, library->size,
                                XXH3_64bits(path_name(path), KEY_LENGTH));
}

// Gives the library without its checksum.
static bool read_whole(const char *path, struct buffer *library, struct error *error)
{
    uint64_t sum;
    if (!file_read(path, LIBRARY_LIMIT, library, error))
        return false;
    if (library->size <= sizeof sum)
        return fail(error, "%s: it is cut off", path);
    memcpy(&sum, library->bytes + library->size - sizeof sum, sizeof sum);
    buffer_resize(library, library->size - sizeof sum);
    return sum == checksum(path, library) || fail(error, "%s: it is damaged", path);
}

bool entry_is_whole(const char *path)
{
    struct buffer library = {0};
    bool whole = read_whole(path, &library, &(struct error){0});
    buffer_free(&library);
    return whole;
}

bool entry_seal(const char *library, const char *path, struct error *error)
{
    struct buffer content = {0};
    bool sealed = file_read(library, LIBRARY_LIMIT, &content, error);
    uint64_t sum = checksum(path, &content);
    buffer_free(&content);
    return sealed && file_append(library, &sum, sizeof sum, error);
}

bool entry_copy(const char *from, const char *to, struct error *error)
{
    struct buffer library = {0};
    bool copied = read_whole(from, &library, error);
    uint64_t sum = checksum(to, &library);
    buffer_append(&library, &sum, sizeof sum);
    copied = copied && file_write(to, library.bytes, library.size, error);
    buffer_free(&library);
    return copied;
}

void entry_load(const char *path, struct compilation *compilation)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    compilation->image = library ? dlsym(library, KERNEL_SYMBOL) : NULL;
    if (!compilation->image)
        fail(&compilation->error, "%s", dlerror());
}
