#include "vgpu/checks/copy_guard.h"

#include "core/memory.h"
#include "vgpu/checks/stream_history.h"
#include "vgpu/device/memory.h"

#include <inttypes.h>
#include <xxhash.h>

#define MAX_GUARDS 1024

struct guard {
    struct deed copy;
    struct stream_clock before;
    struct rows rows;
    uint64_t hash;
    bool is_source;
    bool copied;
    bool excused; // the hash is out of date
};

static struct guard guards[MAX_GUARDS];
static size_t guard_count;
static int running_kernels;

// A reset of another device may have freed it.
static bool is_there(const struct rows *rows)
{
    const struct allocation *allocation = memory_find(rows->address);
    return allocation && allocation->live;
}

static uint64_t hash_of(const struct rows *rows)
{
    uint64_t hash = 0;
    for (uint64_t z = 0; z < rows->depth; z++)
        for (uint64_t y = 0; y < rows->height; y++)
            hash = XXH3_64bits(rows->host + z * rows->slice_pitch + y * rows->pitch, rows->width) +
                   hash * 31;
    return hash;
}

static bool meets(const struct rows *rows, uintptr_t start, uintptr_t end)
{
    return (uintptr_t)rows->host < end && start < rows_end(rows);
}

static void verify(struct guard *guard)
{
    if (guard->excused || running_kernels || !is_there(&guard->rows) ||
        hash_of(&guard->rows) == guard->hash)
        return;
    guard->excused = true;
    struct place room;
    struct witness witness = deed_witness(&guard->copy, &room);
    uint64_t offset;
    struct phrase memory = deed_describe_memory(guard->rows.address, &offset);
    report_suspect(KIND_STREAM_RACE, SEVERITY_WARNING, &witness, NULL,
                   "the host changed the %s of %s, from byte %" PRIu64
                   " of %s, without waiting for the copy",
                   guard->is_source ? "source" : "destination", deed_describe(&guard->copy).text,
                   offset, memory.text);
}

// The last takes its place.
static void drop(size_t index)
{
    stream_clock_free(&guards[index].before);
    guards[index] = guards[--guard_count];
}

void guard_begin(const struct deed *copy, const struct stream_clock *before, struct rows rows,
                 bool is_source)
{
    if (guard_count == MAX_GUARDS)
        history_report_limit("more copies of pinned memory are pending than can be guarded");
    else
        guards[guard_count++] = (struct guard){.copy = *copy,
                                               .before = stream_clock_copy(before),
                                               .rows = rows,
                                               .hash = hash_of(&rows),
                                               .is_source = is_source};
}

// What the transfer overwrites is the last trace of the host's change to an earlier copy's memory.
void guard_before_transfer(struct moment transfer, uintptr_t start, uintptr_t end)
{
    for (struct guard *guard = guards; guard < guards + guard_count; guard++) {
        bool overwritten = meets(&guard->rows, start, end);
        if (guard->copy.moment.time == transfer.time || (overwritten && guard->copied))
            verify(guard);
        guard->excused |= overwritten;
    }
}

void guard_after_transfer(struct moment transfer, bool host_waits)
{
    for (size_t i = guard_count; i--;) {
        struct guard *guard = &guards[i];
        if (guard->copy.moment.time != transfer.time)
            continue;
        if (host_waits || !is_there(&guard->rows)) {
            drop(i);
            continue;
        }
        guard->hash = guard->excused || running_kernels ? hash_of(&guard->rows) : guard->hash;
        guard->excused = false;
        guard->copied = true;
    }
}

void guard_excuse_range(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; i < guard_count; i++)
        guards[i].excused |= meets(&guards[i].rows, start, end);
}

void guard_excuse_after(struct moment host_function)
{
    for (size_t i = 0; i < guard_count; i++)
        guards[i].excused |= stream_clock_knows(&guards[i].before, host_function);
}

void guard_count_running_kernels(int change)
{
    running_kernels += change;
}

void guard_end(const struct stream_clock *known)
{
    for (size_t i = guard_count; i--;)
        if (stream_clock_knows(known, guards[i].copy.moment)) {
            verify(&guards[i]);
            drop(i);
        }
}

void guard_drop_all(void)
{
    while (guard_count)
        drop(0);
}

bool guard_is_idle(void)
{
    return !guard_count;
}
