#include "vgpu/driver/images.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/memory.h"
#include "vgpu/checks/counts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_LIMIT ((size_t)2 << 30)

// The first bytes of each kind.
#define FATBIN "\x50\xED\x55\xBA"
#define WRAPPER "\xB1\x43\x62\x46\x01"
#define CUBIN "\177ELF"

#define FATBIN_HEADER_SIZE 16

struct CUlinkState_st {
    struct CUlinkState_st *next;
    struct jit_options options;
    struct buffer text;
};

static CUlinkState links;

// Like a program's own modules, these are kept for good: the records of kernels point into them.
static struct module **modules;
static size_t module_count;

static void **jit_value(struct jit_options options, CUjit_option name)
{
    for (unsigned i = 0; i < options.count; i++)
        if (options.names[i] == name)
            return &options.values[i];
    return NULL;
}

static void write_log(struct jit_options options, CUjit_option buffer, CUjit_option size,
                      const char *text)
{
    void **log = jit_value(options, buffer), **room = jit_value(options, size);
    if (log && *log && room)
        snprintf(*log, (unsigned)(uintptr_t)*room, "%s", text);
}

// Empties the logs, and refuses options that would change what the code does.
static cudaError_t jit_begin(struct jit_options options)
{
    if (options.count && (!options.names || !options.values))
        return cudaErrorInvalidValue;
    if (jit_value(options, CU_JIT_GLOBAL_SYMBOL_NAMES))
        return api_refuse("cuModuleLoadDataEx, or its like, with CU_JIT_GLOBAL_SYMBOL_NAMES");
    write_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
    void **time = jit_value(options, CU_JIT_WALL_TIME);
    if (time)
        *time = NULL;
    return cudaSuccess;
}

static cudaError_t reject(struct jit_options options, cudaError_t status, const char *why)
{
    write_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, why);
    return driver_report(status, "a module cannot be loaded: %s", why);
}

cudaError_t image_read(const char *path, struct buffer *image)
{
    struct error error;
    if (!path)
        return cudaErrorInvalidValue;
    if (!file_read(path, FILE_LIMIT, image, &error))
        return cudaErrorFileNotFound;
    return image->size ? cudaSuccess : cudaErrorInvalidKernelImage;
}

// No mark holds a NUL, so this never reads past the end of a text.
static bool starts_with(const void *image, size_t size, const char *mark)
{
    return size >= strlen(mark) && strncmp(image, mark, strlen(mark)) == 0;
}

// Finds the fat binary that an image is or points to. For PTX text, that is NULL.
static cudaError_t classify(const uint8_t *image, size_t size, struct jit_options options,
                            const uint8_t **fatbin)
{
    *fatbin = NULL;
    if (!image)
        return cudaErrorInvalidValue;
    if (starts_with(image, size, CUBIN))
        return reject(options, cudaErrorNoKernelImageForDevice,
                      "it is machine code (a cubin); make it with -ptx or -fatbin, or take it "
                      "from nvrtcGetPTX");
    if (size == UNKNOWN_SIZE && starts_with(image, size, WRAPPER))
        image = (const uint8_t *)(uintptr_t)load_le64(image + 8);
    if (!starts_with(image, size, FATBIN))
        return memmem(image, strnlen((const char *)image, size), ".version", strlen(".version"))
                   ? cudaSuccess
                   : reject(options, cudaErrorInvalidKernelImage,
                            "it is neither PTX nor a fat binary");
    *fatbin = image;
    return size >= FATBIN_HEADER_SIZE && fatbin_size(image) <= size
               ? cudaSuccess
               : reject(options, cudaErrorInvalidKernelImage, "the fat binary is cut short");
}

cudaError_t image_load(const void *image, size_t size, struct jit_options options,
                       struct module **module)
{
    const uint8_t *fatbin;
    TRY(jit_begin(options) ?: classify(image, size, options, &fatbin));
    *module = fatbin ? module_from_fatbin(fatbin) : module_from_text(image);
    *APPEND(modules, module_count) = *module;
    counts_survey_module(*module);
    return module_load(*module)
               ? cudaSuccess
               : reject(options, fatbin ? cudaErrorNoKernelImageForDevice : cudaErrorInvalidPtx,
                        (*module)->refusal->message);
}

// The driver's linker. It only gathers the texts, which are linked when they are loaded.

static CUlinkState *link_to(CUlinkState link)
{
    CUlinkState *place = &links;
    while (*place && *place != link)
        place = &(*place)->next;
    return place;
}

#define WITH_LINK(link, work) API_QUERY(*link_to(link) ? (work) : cudaErrorInvalidResourceHandle)

static CUlinkState create(struct jit_options options)
{
    return links = memory_copy(&(struct CUlinkState_st){links, options, {0}}, sizeof *links);
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *names, void **values, CUlinkState *link)
{
    struct jit_options options = {count, names, values};
    return DRIVER_CALL(API_QUERY(jit_begin(options) ?: API_RESULT(link, create(options))));
}

static cudaError_t add(CUlinkState link, CUjitInputType type, const char *image, size_t size)
{
    if (type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY)
        return api_refuse("cuLinkAddData, or cuLinkAddFile, with an object, a library or LTO IR");
    const uint8_t *fatbin;
    cudaError_t status = classify((const uint8_t *)image, size, link->options, &fatbin);
    if (status)
        return status;
    struct fatbin_ptx ptx = {0};
    struct error error;
    if (!fatbin)
        buffer_append(&ptx.text, image, size);
    if (!fatbin || fatbin_extract(fatbin, fatbin_size(fatbin), &ptx, &error))
        buffer_print(&link->text, "%s%s", link->text.size ? MODULE_TEXT_BREAK : "",
                     buffer_text(&ptx.text));
    else
        status = reject(link->options, cudaErrorNoKernelImageForDevice, error.message);
    buffer_free(&ptx.text);
    return status;
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void *image, size_t size,
                          const char *name, unsigned count, CUjit_option *names, void **values)
{
    (void)name;
    struct jit_options options = {count, names, values};
    return DRIVER_QUERY(WITH_LINK(link, jit_begin(options) ?: add(link, type, image, size)));
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *names, void **values)
{
    struct buffer image = {0};
    CUresult result =
        DRIVER_QUERY(image_read(path, &image))
            ?: cuLinkAddData_v2(link, type, image.bytes, image.size, path, count, names, values);
    buffer_free(&image);
    return result;
}

static cudaError_t complete(CUlinkState link, void **image, size_t *size)
{
    (void)API_RESULT(size, link->text.size + 1);
    return link->text.size ? API_RESULT(image, link->text.bytes) : cudaErrorInvalidValue;
}

CUresult cuLinkComplete(CUlinkState link, void **image, size_t *size)
{
    return DRIVER_QUERY(WITH_LINK(link, complete(link, image, size)));
}

static cudaError_t destroy(CUlinkState link)
{
    *link_to(link) = link->next;
    buffer_free(&link->text);
    free(link);
    return cudaSuccess;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    return DRIVER_QUERY(WITH_LINK(link, destroy(link)));
}
