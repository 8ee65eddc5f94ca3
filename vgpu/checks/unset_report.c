// The words of a finding about unset memory. It stands at the load, and its second place is the
// use.
#include "vgpu/checks/unset.h"

#include "core/memory.h"
#include "vgpu/checks/barriers.h"
#include "vgpu/checks/piece_bounds.h"
#include "vgpu/checks/report.h"
#include "vgpu/device/block.h"

#include <inttypes.h>
#include <string.h>

// The sources that this input has been warned of. One that loses its slot is only told again.
static uint64_t told_sources[509];

static void describe_global(uint64_t address, struct buffer *text)
{
    const struct allocation *allocation = memory_find(address);
    if (!allocation) {
        buffer_print(text, "at global address %#" PRIx64, address);
        return;
    }
    struct whereabouts found = piece_bounds_find(allocation, address);
    buffer_print(text, "%" PRIu64 " bytes into %s (%" PRIu64 " bytes)", found.offset,
                 found.buffer.text, found.size);
}

static void describe(const struct kernel_image *image, uint64_t address, struct buffer *text)
{
    uint32_t inner = (uint32_t)address, slot = inner >> SHARED_SLOT_BITS;
    if (address < SHARED_WINDOW)
        describe_global(address, text);
    else if (address < LOCAL_WINDOW && slot < image->shared_count)
        buffer_print(text, "%u bytes into the shared variable %s", inner - SHARED_ADDRESS(slot),
                     image->shared_variables[slot].name);
    else if (inner >> LOCAL_AREA_SHIFT & AREA_CALLS)
        buffer_print(text, "in the function's parameters");
    else
        buffer_print(text, "%u bytes into the function's local arrays",
                     inner - LOCAL_ADDRESS(inner >> LOCAL_DEPTH_SHIFT, AREA_LOCALS));
}

// Where one thread uses an unset value, a million may.
static bool is_new_in_launch(const struct place *place)
{
    static struct {
        const struct place *place;
        uint64_t launch;
    } told[64];
    size_t slot = (uintptr_t)place / sizeof *place % COUNT_OF(told);
    bool is_new = told[slot].place != place || told[slot].launch != device.launch_count;
    told[slot].place = place;
    told[slot].launch = device.launch_count;
    return is_new;
}

void unset_begin_input(void)
{
    memset(told_sources, 0, sizeof told_sources);
}

static bool is_echo(struct unset_load load)
{
    uint64_t *slot = &told_sources[load.source % COUNT_OF(told_sources)];
    bool was_told = *slot == load.source;
    *slot = load.source;
    return was_told && load.is_of_copy;
}

void unset_use(struct thread *thread, uint32_t site, enum unset_use use, uint64_t origin)
{
    static const char *const uses[] = {
        [USE_BRANCH] = "it decides a branch",
        [USE_ADDRESS] = "it forms an address",
        [USE_ATOMIC] = "it enters an atomic operation",
        [USE_OPERAND] = "it gives a size, a count or a choice of threads",
        [USE_STORE] = "a value computed from it is stored to global memory",
        [USE_PRINT] = "it is printed",
    };
    const struct kernel *kernel = resident_of(thread)->kernel;
    struct witness user = report_witness(thread, report_place(thread, site));
    struct unset_load load = unset_load_of(thread, site, origin);
    if (!kernel->checked || is_echo(load) || !is_new_in_launch(load.place))
        return;
    // The value may have come through shared memory, so the thread that read it is not known.
    struct witness reader = {.entry = user.entry, .place = load.place};
    bool apart = reader.place->identity != user.place->identity;
    if (barriers_report_absence(load.address, apart ? &reader : &user, apart ? &user : NULL,
                                uses[use]))
        return;
    struct buffer where = {0};
    describe(kernel->image, load.address, &where);
    report_suspect(KIND_UNINITIALIZED, SEVERITY_WARNING, apart ? &reader : &user,
                   apart ? &user : NULL, "read of unset memory, %s; %s", buffer_text(&where),
                   uses[use]);
    buffer_free(&where);
}

void unset_report_download(const char *call, uint64_t address, uint64_t size)
{
    struct buffer where = {0};
    describe_global(address, &where);
    report_suspect(KIND_UNINITIALIZED, SEVERITY_WARNING,
                   &(struct witness){.place = &(struct place){.function = call}}, NULL,
                   "download of %" PRIu64 " bytes of which none was ever set, %s", size,
                   buffer_text(&where));
    buffer_free(&where);
}
