#include "injectors/faults/budget.h"

#include "core/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct holding {
    uint64_t address, size;
    bool pinned;
};

static void *holdings; // a tree
static uint64_t bytes_held[2];

// The driver's calls from before CUDA 3.2 have the names of today's, but 32-bit arguments.
static bool is_narrow(const struct invocation *invocation)
{
    static const char *const symbols[] = {"cuMemAlloc", "cuMemAllocPitch", "cuMemAllocHost",
                                          "cuMemGetInfo"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (strcmp(invocation->stub->symbol, symbols[i]) == 0)
            return true;
    return false;
}

static uint64_t product(uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

// An extent is passed on the stack.
static uint64_t size_asked(const struct invocation *invocation)
{
    const uint64_t *words = invocation->words;
    if (invocation_is(invocation, "cudaMalloc3D", ""))
        return product(product(words[6], words[7]), words[8]);
    return invocation_is(invocation, "cudaMallocPitch", "cuMemAllocPitch")
               ? product(words[2], words[3])
               : words[1];
}

bool budget_exceeded(const struct invocation *invocation, const struct fault *fault)
{
    uint64_t held = bytes_held[fault->action == FAULT_PINNED];
    return !is_narrow(invocation) &&
           size_asked(invocation) > fault->value - MIN(held, fault->value);
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void give_back(uint64_t address)
{
    struct holding **found =
        tfind(&(struct holding){.address = address}, &holdings, compare_holdings);
    if (!found)
        return;
    struct holding *holding = *found;
    bytes_held[holding->pinned] -= holding->size;
    tdelete(holding, &holdings, compare_holdings);
    free(holding);
}

void budget_note_release(const struct invocation *invocation)
{
    if (strstr(invocation->stub->symbol, "Free"))
        give_back(invocation->words[0]);
}

void budget_note_allocation(const struct invocation *invocation)
{
    if (is_narrow(invocation) || !invocation->words[0])
        return;
    struct holding holding = {*(const uint64_t *)invocation->words[0], size_asked(invocation),
                              invocation_has(invocation, ROLE_TAKES_PINNED_MEMORY)};
    give_back(holding.address);
    tsearch(memory_copy(&holding, sizeof holding), &holdings, compare_holdings);
    bytes_held[holding.pinned] += holding.size;
}

void budget_bound_answer(const struct invocation *invocation, const struct fault *fault)
{
    if (!invocation_is(invocation, "cudaMemGetInfo", "cuMemGetInfo") || is_narrow(invocation))
        return;
    size_t *vacant = (size_t *)invocation->words[0], *total = (size_t *)invocation->words[1];
    if (vacant)
        *vacant = MIN(*vacant, fault->value - MIN(bytes_held[false], fault->value));
    if (total)
        *total = MIN(*total, fault->value);
}

void budget_forget(void)
{
    tdestroy(holdings, free);
    holdings = NULL;
    memset(bytes_held, 0, sizeof bytes_held);
}
