// The kernels that the program has registered. None is compiled until it is needed.
#pragma once

#include "vgpu/codegen/prelude/abi.h"
#include "vgpu/codegen/translate.h"
#include "vgpu/device/module.h"

// The fullest buffer that a site has accessed.
struct fullness {
    uint64_t reached, size;
};

// A translation of a kernel that has been loaded.
struct variant {
    struct translation_options options;
    const struct kernel_image *image;
    struct fullness *fullness; // for each site
};

struct kernel {
    struct kernel *next;
    struct module *module;
    const void *host_function; // NULL once its library is unloaded
    char *name;
    char *bare_name, *declaration; // like the next two, once it has been asked for
    bool checked;                  // unless KERNELS_VARIABLE leaves it out
    uint64_t identity;             // a hash of the name

    struct error *refusal;
    struct ptx_function *function;
    const struct kernel_image *image;   // once it is loaded
    struct translation_options options; // of the image
    struct fullness *fullness;          // likewise
    struct variant *variants;           // that one too; going back to one costs nothing
    size_t variant_count;
    uint32_t dynamic_shared_limit; // 0 for the default
    uint64_t launches, launches_told;
};

// All kernels, the latest first.
extern struct kernel *kernels;

// Any address that no other kernel has will do for `host_function`. A template's kernel may come
// from several objects and libraries under one address; the first that is still loaded serves.
struct kernel *kernel_register(struct module *module, const void *host_function, const char *name);

// NULL if there is none.
struct kernel *kernel_find(const void *host_function);

// Forgets the kernels and frees the variables of a library that is being unloaded.
void module_unregister(struct module *module);

// False once it has set the refusal. Like the next, it lets go of the device's lock for a moment.
bool kernel_load(struct kernel *kernel);

// Loads as many as can be loaded, in parallel. A kernel that cannot be translated is no failure
// until it is launched.
bool kernel_load_all(struct error *error);

// Loads again those that are loaded, but not as the checks and the environment now need them. No
// grid may exist.
void kernel_refresh_all(void);

// Tells the accesses of all kernels apart, and is the same in every variant.
uint64_t kernel_site_identity(const struct kernel *kernel, uint32_t site);

// Points the image at this kernel's variables. Modules with the same PTX share their images.
void kernel_bind(const struct kernel *kernel);
