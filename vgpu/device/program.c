#include "vgpu/device/program.h"

#include "core/control.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "vgpu/checks/report.h"
#include "vgpu/codegen/cache.h"
#include "vgpu/device/device.h"
#include "vgpu/device/services.h"
#include "vgpu/device/strikes.h"

#include <regex.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct kernel *kernels;

static void *by_host_function;

static int compare_host_functions(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct kernel *)left)->host_function;
    uintptr_t b = (uintptr_t)((const struct kernel *)right)->host_function;
    return (a > b) - (a < b);
}

struct kernel *kernel_register(struct module *module, const void *host_function, const char *name)
{
    struct kernel *kernel = kernel_find(host_function);
    if (kernel && kernel->module == module)
        return kernel;
    kernel = memory_allocate(1, sizeof *kernel);
    *kernel = (struct kernel){
        .next = kernels, .module = module, .host_function = host_function, .name = text_copy(name)};
    tsearch(kernel, &by_host_function, compare_host_functions);
    return kernels = kernel;
}

struct kernel *kernel_find(const void *host_function)
{
    struct kernel **found = tfind(&(struct kernel){.host_function = host_function},
                                  &by_host_function, compare_host_functions);
    return found ? *found : NULL;
}

void module_unregister(struct module *module)
{
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        if (kernel->module != module)
            continue;
        if (kernel_find(kernel->host_function) == kernel)
            tdelete(kernel, &by_host_function, compare_host_functions);
        kernel->host_function = NULL;
    }
    // Another library's copy of a template's kernel takes over.
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (kernel->host_function)
            tsearch(kernel, &by_host_function, compare_host_functions);
    module_release(module);
}

static bool refuse_kernel(struct kernel *kernel, const struct error *cause)
{
    kernel->refusal = memory_copy(cause, sizeof *cause);
    kernel->refusal->status = EXIT_UNSUPPORTED;
    return fail_within(kernel->refusal, "kernel %s", kernel->bare_name);
}

// A pattern that makes no sense leaves nothing out.
static bool is_chosen(const struct kernel *kernel)
{
    const char *pattern = getenv(KERNELS_VARIABLE);
    regex_t compiled;
    if (!pattern || !*pattern || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool chosen = regexec(&compiled, kernel->bare_name, 0, NULL, 0) == 0 ||
                  regexec(&compiled, kernel->declaration, 0, NULL, 0) == 0;
    regfree(&compiled);
    return chosen;
}

static void identify(struct kernel *kernel)
{
    kernel->bare_name = signature_function_name(kernel->name);
    kernel->declaration = signature_demangle(kernel->name);
    kernel->checked = is_chosen(kernel);
    kernel->identity = XXH3_64bits(kernel->name, strlen(kernel->name));
}

static bool has_place(const struct kernel_image *image, uint32_t identity)
{
    for (uint32_t site = 0; image && identity && site < image->site_count; site++)
        if (image->places[image->sites[site].place].identity == identity)
            return true;
    return false;
}

// What bears on a few kernels alone is asked of the plain translation, so the others keep theirs.
static struct translation_options options_for(const struct kernel *kernel)
{
    uint32_t held = schedule_held_place(device.environment.schedule_seed);
    return (struct translation_options){
        .fuse = true,
        .preempt = device.preempt,
        .checks = device.checks & ~(CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG)),
        .flips = strikes_may_flip(kernel->bare_name),
        .held_place = has_place(kernel->image, held) ? held : 0};
}

static bool is_settled(const struct kernel *kernel, struct translation_options options)
{
    return kernel->refusal ||
           (kernel->image && memcmp(&options, &kernel->options, sizeof options) == 0);
}

static bool take_variant(struct kernel *kernel, struct translation_options options)
{
    for (size_t i = 0; i < kernel->variant_count; i++)
        if (memcmp(&options, &kernel->variants[i].options, sizeof options) == 0) {
            kernel->image = kernel->variants[i].image;
            kernel->image->services->held_place = options.held_place;
            kernel->options = options;
            kernel->fullness = kernel->variants[i].fullness;
            return true;
        }
    return false;
}

// False if the kernel needs no compilation, or can have none.
static bool plan(struct kernel *kernel, struct compilation *compilation)
{
    static const struct error absent = {.message = "it is not in the PTX"};
    struct module *module = kernel->module;
    if (!kernel->bare_name)
        identify(kernel);
    struct translation_options options = options_for(kernel);
    if (is_settled(kernel, options) || take_variant(kernel, options))
        return false;
    if (!module_load(module))
        return refuse_kernel(kernel, module->refusal);
    kernel->function = ptx_find_function(&module->ptx, kernel->name);
    if (!kernel->function || !kernel->function->body || !kernel->function->is_kernel)
        return refuse_kernel(kernel, module->gap ? module->gap : &absent);
    *compilation = (struct compilation){
        .module = &module->ptx, .kernel = kernel->function, .options = options};
    return true;
}

static bool place_variables(struct module *module, const struct origin *origin, struct error *error)
{
    for (uint32_t i = 0; i < origin->variable_count; i++)
        if (!module_place(module, module->ptx.variables[origin->variables[i]], error))
            return false;
    return true;
}

static void attach(struct kernel *kernel, struct compilation *compilation)
{
    const struct kernel_image *image = compilation->image;
    const struct error *gap = kernel->module->gap;
    if (is_settled(kernel, compilation->options)) // another thread was quicker
        return;
    if (image && place_variables(kernel->module, image->origin, &compilation->error)) {
        *image->services = device_services;
        *APPEND(kernel->variants, kernel->variant_count) =
            (struct variant){compilation->options, image,
                             memory_allocate(image->site_count, sizeof *kernel->fullness)};
        take_variant(kernel, compilation->options);
        return;
    }
    if (gap && compilation->untranslatable)
        fail_within(&compilation->error, "of a linked object, %s; perhaps for that reason",
                    gap->message);
    refuse_kernel(kernel, &compilation->error);
}

bool kernel_load(struct kernel *kernel)
{
    struct compilation compilation;
    while (plan(kernel, &compilation)) {
        report_compiling(true);
        cache_obtain(&compilation, 1, device.call_unlocked);
        report_compiling(false);
        attach(kernel, &compilation);
    }
    return !kernel->refusal;
}

static bool load_together(bool only_loaded, struct error *error)
{
    struct compilation *compilations = NULL, planned;
    struct kernel **waiting = NULL;
    size_t count = 0, waiting_count = 0;
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        bool is_wanted = only_loaded ? kernel->image && kernel->host_function
                                     : kernel_find(kernel->host_function) == kernel;
        if (is_wanted && plan(kernel, &planned)) {
            *APPEND(compilations, count) = planned;
            *APPEND(waiting, waiting_count) = kernel;
        }
    }
    if (count) {
        report_compiling(true);
        cache_obtain(compilations, count, device.call_unlocked);
        report_compiling(false);
    }
    bool done = true;
    for (size_t i = 0; i < waiting_count; i++) {
        attach(waiting[i], &compilations[i]);
        if (waiting[i]->refusal && !compilations[i].untranslatable)
            done = fail_unsupported(error, "%s", waiting[i]->refusal->message);
    }
    free(compilations);
    free(waiting);
    return done;
}

bool kernel_load_all(struct error *error)
{
    return load_together(false, error);
}

// A refusal is told when the kernel is launched.
void kernel_refresh_all(void)
{
    load_together(true, &(struct error){0});
}

uint64_t kernel_site_identity(const struct kernel *kernel, uint32_t site)
{
    struct spot spot = kernel->image->site_spots[site];
    return random_next(
        &(struct random){kernel->identity ^ ((uint64_t)spot.function << 32 | spot.instruction)});
}

void kernel_bind(const struct kernel *kernel)
{
    const struct origin *origin = kernel->image->origin;
    for (uint32_t i = 0; i < origin->variable_count; i++)
        kernel->image->variables[i] = kernel->module->homes[origin->variables[i]];
}
