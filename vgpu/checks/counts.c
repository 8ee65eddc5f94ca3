#include "vgpu/checks/counts.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "vgpu/checks/charting.h"
#include "vgpu/device/block.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

_Static_assert((int)GATE_BEFORE == CHART_BEFORE && (int)GATE_GUARD == CHART_GUARD &&
                   (int)GATE_AFTER == CHART_AFTER,
               "a gate is the index of its counter");

// What is kept of a chart. A module that is loaded again finds it again.
struct counts {
    struct counts *next;
    uint64_t key;
    struct chart_function *functions;
    _Atomic int64_t *launches, *gates; // NULL if they could not be mapped
};

static struct {
    const struct thread *thread;
    uint32_t site;
} fault;

static const char *folder(void)
{
    static char *path;
    static bool asked;
    if (!asked)
        path = text_copy(getenv(COVERAGE_VARIABLE));
    asked = true;
    return path && *path ? path : NULL;
}

static char *path_for(uint64_t key, const char *ending)
{
    return text_format("%s/%016" PRIx64 "%s", folder(), key, ending);
}

// Processes that start together write the same chart, so any may win. It comes after its counters.
static bool open_counts(struct counts *counts, struct module *module, const char *name,
                        struct error *error)
{
    char *path = path_for(counts->key, CHART_ENDING);
    char *counters = path_for(counts->key, CHART_COUNTS_ENDING);
    struct chart chart = {0};
    bool known = file_exists(path);
    if (!known)
        chart = module ? chart_of_module(&module->ptx) : chart_of_name(name);
    bool done = (!known || chart_read(path, &chart, error)) &&
                (counts->launches = file_map(counters, chart_counts_size(&chart), true, error)) &&
                (known || chart_write(path, &chart, error));
    if (done) {
        counts->gates = counts->launches + chart.count.functions;
        counts->functions = chart.functions;
        chart.functions = NULL;
    }
    chart_free(&chart);
    free(counters);
    free(path);
    return done;
}

// A full disk does not stop the program, but the command must know what it lacks.
static const struct counts *find_counts(uint64_t key, struct module *module, const char *name)
{
    static struct counts *all;
    for (const struct counts *counts = all; counts; counts = counts->next)
        if (counts->key == key)
            return counts;
    struct error error;
    all = memory_copy(&(struct counts){.next = all, .key = key}, sizeof *all);
    if (!open_counts(all, module, name, &error)) {
        char *path = path_for(key, CHART_FAILED_ENDING);
        text_print(stderr, "quench: device lines go uncounted: %s\n", error.message);
        file_append(path, "", 0, &error);
        free(path);
    }
    return all;
}

void counts_survey_module(struct module *module)
{
    uint64_t key = 0;
    if (!folder() || module->counts || !module_load(module) || !module->ptx.function_count)
        return;
    for (size_t i = 0; i < module->ptx.unit_count; i++)
        key = XXH3_64bits_withSeed(module->ptx.units[i]->hash, sizeof module->ptx.units[i]->hash,
                                   key);
    module->counts = find_counts(key, module, NULL);
}

// A kernel without PTX has a chart of its own.
void counts_survey(void)
{
    static const struct kernel *surveyed;
    for (const struct kernel *kernel = kernels; folder() && kernel != surveyed;
         kernel = kernel->next) {
        struct module *module = kernel->module;
        counts_survey_module(module);
        const struct ptx_function *function =
            module->loaded ? ptx_find_function(&module->ptx, kernel->name) : NULL;
        if (kernel->host_function && (!function || !function->body))
            find_counts(XXH3_64bits(kernel->name, strlen(kernel->name)), NULL, kernel->name);
    }
    surveyed = kernels;
}

static const struct counts *counts_of(const struct kernel *kernel)
{
    const struct counts *counts = kernel->module->counts;
    return counts && counts->gates ? counts : NULL;
}

static void add(const struct counts *counts, struct spot spot, int64_t amount)
{
    size_t step = (size_t)counts->functions[spot.function].first_step + spot.instruction;
    atomic_fetch_add_explicit(&counts->gates[step * CHART_GATES + spot.gate], amount,
                              memory_order_relaxed);
}

void counts_begin_launch(const struct kernel *kernel)
{
    counts_survey();
    if (counts_of(kernel))
        counts_of(kernel)->launches[kernel->function->index]++;
}

void counts_end_launch(const struct kernel *kernel)
{
    const struct kernel_image *image = kernel->image;
    const struct counts *counts = counts_of(kernel);
    fault.thread = NULL;
    for (uint32_t i = 0; counts && i < image->edge_count; i++)
        if (image->edges[i])
            add(counts, image->edge_spots[i], image->edges[i]);
}

void counts_note_fault(const struct thread *thread, uint32_t site)
{
    fault.thread = thread;
    fault.site = site;
}

static void stop_at(const struct thread *thread, uint32_t site)
{
    const struct kernel *kernel = resident_of(thread)->kernel;
    if (counts_of(kernel))
        add(counts_of(kernel), kernel->image->site_spots[site], -1);
}

void counts_leave_calls(const struct thread *thread)
{
    for (const struct frame *frame = thread->frame->caller; frame; frame = frame->caller)
        stop_at(thread, frame->site);
}

void counts_abandon(const struct thread *thread)
{
    if (thread == fault.thread)
        stop_at(thread, fault.site);
    else if (thread->frame->resume) // or it has not started
        stop_at(thread, thread->site);
    counts_leave_calls(thread);
}
