// The device code of one program, library or plugin, and its variables. Nothing is read until it is
// needed, and a variable takes no memory until a kernel or the host names it.
#pragma once

#include "vgpu/ptx/fatbin.h"
#include "vgpu/ptx/module.h"

// Part of every file-local name in NVIDIA's device runtime, which nvcc adds to a device link. It
// serves dynamic parallelism alone, so neither its PTX nor its kernels are taken in.
#define DEVICE_RUNTIME_MARK "_cuda_device_runtime_cu_"

// Parts texts that are to be linked. It has no place in PTX.
#define MODULE_TEXT_BREAK "\x1C"

struct module {
    const uint8_t **fatbins;
    size_t fatbin_count;
    struct fatbin_ptx *sources;
    size_t source_count;

    struct error *refusal; // why it cannot be used, once that is known
    struct error *gap;     // why one of several objects could not be linked in, or NULL
    bool loaded;
    struct ptx_module ptx;
    uint64_t *homes; // for each variable its address, or 0 until module_place gives it one
    const struct counts *counts; // of vgpu/checks/counts.h, or NULL
};

// A fat binary must last until its module is loaded or unregistered; PTX text is copied.
struct module *module_from_fatbin(const uint8_t *fatbin);
struct module *module_from_text(const char *ptx);

// The objects of a device link. The list ends with NULL.
struct module *module_from_objects(const uint8_t *const *fatbins);

// False once it has set the refusal.
bool module_load(struct module *module);

// The address of a global or constant variable of a loaded module; 0 on failure.
uint64_t module_place(struct module *module, const struct ptx_variable *variable,
                      struct error *error);

// Gives the variables their initial values again.
bool module_initialise(struct module *module, struct error *error);

// Frees the variables. Managed ones stay, since the host's destructors may still touch them.
void module_release(struct module *module);
