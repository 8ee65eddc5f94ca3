// The modules and kernels that the program has registered. Nothing is read or compiled until it
// is needed.
#pragma once

#include "vgpu/codegen/prelude/abi.h"
#include "vgpu/ptx/fatbin.h"
#include "vgpu/ptx/module.h"

struct module {
    const uint8_t *fatbin; // NULL if it came as text
    struct error *refusal; // why it cannot be used, once that is known
    bool loaded;
    struct fatbin_ptx source;
    struct ptx_module ptx;
    uint64_t *addresses; // of its variables
};

// The fullest buffer that a site has accessed.
struct fullness {
    uint64_t reached, size;
};

struct kernel {
    struct kernel *next;
    struct module *module;
    const void *host_function; // NULL once its library is unloaded
    char *name;
    char *bare_name;
    uint64_t identity; // a hash of the name

    struct error *refusal;
    struct ptx_function *function;
    const struct kernel_image *image; // once it is loaded
    struct fullness *fullness;        // for each site
    uint32_t dynamic_shared_limit;    // 0 for the default
    uint64_t launches, launches_told;
};

// All kernels, the latest first.
extern struct kernel *kernels;

// A fat binary must last until its module is loaded or unregistered; PTX text is copied.
struct module *module_from_fatbin(const uint8_t *fatbin);
struct module *module_from_text(const char *ptx);

// Any address that no other kernel has will do for `host_function`.
struct kernel *kernel_register(struct module *module, const void *host_function, const char *name);

// NULL if there is none.
struct kernel *kernel_find(const void *host_function);

// Forgets the host functions of a library that is being unloaded.
void module_unregister(const struct module *module);

// Each returns false once it has set the refusal.
bool module_load(struct module *module);
bool kernel_load(struct kernel *kernel);

// Loads as many as can be loaded, in parallel.
void kernel_load_all(void);

// Gives the variables of a loaded module their initial values.
bool module_initialise(struct module *module, struct error *error);
