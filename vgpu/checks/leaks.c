#include "vgpu/checks/leaks.h"

#include "core/memory.h"
#include "core/tree.h"
#include "vgpu/checks/deed.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/device.h"
#include "vgpu/device/memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *call, *noun, *fate;
} givers[] = {
    [GIVER_MALLOC] = {"cudaMalloc", "device allocation", "freed"},
    [GIVER_MALLOC_HOST] = {"cudaMallocHost", "pinned allocation", "freed"},
    [GIVER_MALLOC_MANAGED] = {"cudaMallocManaged", "managed allocation", "freed"},
    [GIVER_HOST_REGISTER] = {"cudaHostRegister", "registered range", "unregistered"},
    [GIVER_MALLOC_ASYNC] = {"cudaMallocAsync", "device allocation", "freed"},
    [GIVER_GRAPH] = {"cudaGraphLaunch", "device allocation", "freed"},
    [GIVER_KERNEL_MALLOC] = {"malloc", "heap block", "freed"},
    [GIVER_STREAM] = {"cudaStreamCreate", "stream", "destroyed"},
    [GIVER_EVENT] = {"cudaEventCreate", "event", "destroyed"},
};

struct loan {
    uintptr_t thing;
    uint64_t size;
    struct caller *caller; // NULL for a kernel
    enum giver giver;
    int device;
};

struct loans {
    uint32_t devices;
    struct loan **items;
    size_t count;
};

static void *outstanding; // a tree of loans
static uint64_t outstanding_count;

static int compare_things(const void *left, const void *right)
{
    const struct loan *a = left, *b = right;
    return (a->thing > b->thing) - (a->thing < b->thing);
}

void leaks_take_back(uintptr_t thing)
{
    struct loan **found = tfind(&(struct loan){.thing = thing}, &outstanding, compare_things);
    if (!found)
        return;
    struct loan *loan = *found;
    tdelete(loan, &outstanding, compare_things);
    free(loan);
    outstanding_count--;
}

void leaks_give(enum giver giver, uintptr_t thing, uint64_t size, int index)
{
    if (!check_is_on(device.checks, CHECK_LEAK))
        return;
    struct loan loan = {thing, size, giver == GIVER_KERNEL_MALLOC ? NULL : caller_now(), giver,
                        index};
    leaks_take_back(thing);
    tsearch(memory_copy(&loan, sizeof loan), &outstanding, compare_things);
    outstanding_count++;
}

uint64_t leaks_count(void)
{
    return outstanding_count;
}

static void gather(void *item, void *argument)
{
    struct loan *loan = item;
    struct loans *loans = argument;
    if (loans->devices >> loan->device & 1)
        *APPEND(loans->items, loans->count) = loan;
}

static const char *function_of(const struct loan *loan)
{
    return loan->caller && caller_name(loan->caller) ? caller_name(loan->caller) : "";
}

static int compare_calls(const void *left, const void *right)
{
    const struct loan *a = *(struct loan *const *)left, *b = *(struct loan *const *)right;
    return a->giver != b->giver ? (int)a->giver - (int)b->giver
                                : strcmp(function_of(a), function_of(b));
}

// The first name that an annotation gave one of them, or NULL.
static const char *label_among(struct loan *const *loans, size_t count)
{
    for (size_t i = 0; i < count && loans[i]->giver < GIVER_STREAM; i++) {
        const struct allocation *allocation = memory_find(loans[i]->thing);
        if (allocation && *allocation->label)
            return allocation->label;
    }
    return NULL;
}

static bool are_unused(struct loan *const *loans, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct allocation *allocation =
            loans[i]->giver < GIVER_STREAM ? memory_find(loans[i]->thing) : NULL;
        if (!allocation || !allocation->live || !unset_is_whole(allocation->host, allocation->size))
            return false;
    }
    return true;
}

static void report(struct loan *const *loans, size_t count, uint64_t bytes, const char *when)
{
    const struct loan *loan = *loans;
    const char *label = label_among(loans, count);
    struct place room;
    struct witness witness = deed_witness(
        &(struct deed){.name = givers[loan->giver].call, .caller = loan->caller}, &room);
    char size[64 + LABEL_SIZE] = "";
    if (label)
        snprintf(size, sizeof size, " (%" PRIu64 " bytes, %s\"%s\")", bytes,
                 count > 1 ? "among them " : "", label);
    else if (loan->giver < GIVER_STREAM)
        snprintf(size, sizeof size, " (%" PRIu64 " bytes)", bytes);
    report_suspect(KIND_LEAK, SEVERITY_NOTE, &witness, NULL, "%zu %s%s%s had not been %s %s%s",
                   count, givers[loan->giver].noun, count == 1 ? "" : "s", size,
                   givers[loan->giver].fate, when,
                   are_unused(loans, count) ? ", nor ever written" : "");
}

void leaks_report(uint32_t devices, const char *when)
{
    struct loans loans = {.devices = devices};
    tree_visit(outstanding, gather, &loans);
    if (!loans.count)
        return;
    qsort(loans.items, loans.count, sizeof(struct loan *), compare_calls);
    for (size_t first = 0, end = 0; first < loans.count; first = end) {
        uint64_t bytes = 0;
        for (; end < loans.count && !compare_calls(&loans.items[first], &loans.items[end]); end++)
            bytes += loans.items[end]->size;
        report(&loans.items[first], end - first, bytes, when);
    }
    for (size_t i = 0; i < loans.count; i++)
        leaks_take_back(loans.items[i]->thing);
    free(loans.items);
}
