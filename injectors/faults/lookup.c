#include "injectors/faults/lookup.h"

#include "core/memory.h"
#include "core/text.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *lookup_function(void *handle, const char *symbol);

// The oldest first.
static const struct {
    const char *name;
    unsigned version;
    bool per_thread;
    const char *symbol;
} revisions[] = {
#define X(name, version, per_thread, symbol) {#name, version, per_thread, #symbol},
#include "driver_revisions.def"
#undef X
};

static lookup_function *real_dlsym(void)
{
    static lookup_function *_Atomic function;
    if (!function)
        function = (lookup_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

struct stub *stub_find(const char *symbol, const char *library)
{
    for (struct stub *stub = stubs; stub < stubs + stub_count; stub++)
        if (strcmp(stub->symbol, symbol) == 0 && strcmp(stub->library, library) == 0)
            return stub;
    return NULL;
}

// RTLD_NEXT would miss a library that a plugin has brought along. The handle is kept, so that the
// function outlives the plugin.
static void *find_below(const struct stub *stub, int flags)
{
    void *library = dlopen(stub->library, RTLD_LAZY | flags);
    return library ? real_dlsym()(library, stub->symbol) : NULL;
}

bool stub_connect(struct stub *stub)
{
    if (!stub->next) {
        stub->call = call_of_symbol(stub->symbol);
        stub->roles = stub->call ? call_roles(stub->call) : 0;
        stub->next = (stub_function *)find_below(stub, 0);
    }
    return stub->next;
}

static void *stub_instead_of(void *function, const char *symbol)
{
    for (const struct stub *stub = stubs; function && stub < stubs + stub_count; stub++)
        if (strcmp(stub->symbol, symbol) == 0 && find_below(stub, RTLD_NOLOAD) == function)
            return (void *)stub->entry;
    return function;
}

// NVIDIA's runtime looks up the driver, also from hooks that have no stub. What it then calls is
// none of the program's.
static bool is_in_runtime(void *address)
{
    Dl_info caller;
    return dladdr(address, &caller) && strstr(caller.dli_fname ?: "", "/libcudart.so");
}

// The C library reads the return address for RTLD_NEXT and RTLD_DEFAULT, so that must stay the
// program's. Sanitizers come here before they have set anything up, so nothing is called first.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED void *dlsym(void *handle, const char *symbol)
{
    if (handle == RTLD_NEXT || symbol[0] != 'c' || symbol[1] != 'u' || layer_depth ||
        is_in_runtime(__builtin_return_address(0)))
        __attribute__((musttail)) return real_dlsym()(handle, symbol);
    void *function = real_dlsym()(handle, symbol), *stub = stub_instead_of(function, symbol);
    if (stub == function)
        __attribute__((musttail)) return real_dlsym()(handle, symbol);
    dlerror();
    return stub;
}

static struct stub *stub_of_revision(const char *name, unsigned version, bool per_thread)
{
    for (size_t i = COUNT_OF(revisions); i--;)
        if (revisions[i].version <= version && (per_thread || !revisions[i].per_thread) &&
            strcmp(revisions[i].name, name) == 0)
            return stub_find(revisions[i].symbol, DRIVER_LIBRARY);
    return NULL;
}

// Each of the three takes a name, a place for the result, perhaps a version, and flags.
void lookup_redirect(const struct invocation *invocation)
{
    const uint64_t *words = invocation->words;
    bool versioned =
        invocation_is(invocation, "cudaGetDriverEntryPointByVersion", "cuGetProcAddress");
    if (!versioned && !invocation_is(invocation, "cudaGetDriverEntryPoint", ""))
        return;
    uint64_t flags = words[2 + versioned];
    unsigned version = versioned                                          ? (unsigned)words[2]
                       : text_ends_with(invocation->stub->library, ".12") ? 12000
                                                                          : 13000;
    struct stub *stub =
        stub_of_revision((const char *)words[0], version,
                         flags ? flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                               : invocation_is_per_thread(invocation));
    // A later toolkit may have revisions that this table lacks.
    void **function = (void **)words[1];
    if (*function && stub && version <= MAX(CUDA_VERSION + 9, 13000) && stub_connect(stub))
        *function = (void *)stub->entry;
}
