// The calls behind <quench/pieces.h>.
#include "vgpu/api/annotations.h"

#include "core/memory.h"
#include "vgpu/api/lock.h"
#include "vgpu/api/scheduler.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/piece_bounds.h"
#include "vgpu/checks/report.h"

#include <inttypes.h>

// The header's flags and its table of functions, which never change.
enum { AS_COLUMN = 1, IN_PLACE = 2 };

struct piece_calls {
    void *(*name)(void *memory, size_t size, const char *name, unsigned flags);
    void *(*release)(void *block);
};

void annotation_enter(void)
{
    lock_take();
    uint64_t last = stream_end(&streams).ticket, first_pending = last + 1;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (stream->first)
            first_pending = MIN(first_pending, stream->first->ticket);
    pieces_set_time(last, first_pending);
}

void annotation_leave(void)
{
    lock_release();
}

struct piece *annotation_add(const char *call, struct piece *parent, uint64_t start, uint64_t size,
                             enum piece_role role)
{
    if (piece_holds(parent, start, size))
        return pieces_add(parent, start, size, role);
    char where[256];
    bounds_describe_place(start - parent->start, size, parent->size, piece_describe(parent).text,
                          where, sizeof where);
    report_host_fault(KIND_OUT_OF_BOUNDS, call, "a piece of %" PRIu64 " bytes, %s", size, where);
    return NULL;
}

static void report_second_release(const char *call, struct description what)
{
    report_host_fault(KIND_USE_AFTER_FREE, call, "%s is released a second time", what.text);
}

// A piece may have ended with its memory, and be released afterwards.
void annotation_release_ended(const char *call, const struct piece *space, uint64_t start)
{
    struct piece *piece, *released = NULL;
    for (size_t age = 0; (piece = pieces_ended(age)); age++) {
        if (piece->root != space->root || piece->start != start || piece->own ||
            (piece->role != PIECE_BLOCK && piece->role != PIECE_REGION))
            continue;
        if (!piece->released) {
            piece->released = true;
            return;
        }
        released = released ? released : piece;
    }
    if (released)
        report_second_release(call, piece_describe(released));
}

static uint64_t name_in(struct piece *space, uint64_t address, uint64_t size, const char *name,
                        unsigned flags)
{
    enum piece_role role = flags & AS_COLUMN ? PIECE_COLUMN : PIECE_BLOCK;
    uint64_t start = address + pieces_shift(space);
    struct piece *piece = annotation_add(
        "quench_name_piece", pieces_parent_for(space, start, size, role), start, size, role);
    if (!piece)
        return address;
    if (role == PIECE_BLOCK)
        piece->stale = size;
    if (!(flags & IN_PLACE))
        pieces_move(piece, address);
    pieces_rename(piece, name);
    if (piece->own && !(flags & IN_PLACE))
        return piece->own->start;
    if (size) // An empty piece may have been taken for a part of its neighbour.
        pieces_fence(piece->parent);
    return address;
}

static void *name_piece(void *memory, size_t size, const char *name, unsigned flags)
{
    annotation_enter();
    struct piece *space = pieces_around((uintptr_t)memory);
    if (flags > (AS_COLUMN | IN_PLACE))
        report_refusal("quench_name_piece has flags that this version of Quench does not know");
    else if (space)
        memory = (void *)name_in(space, (uintptr_t)memory, size, name, flags);
    annotation_leave();
    return memory;
}

static uint64_t release(uint64_t address)
{
    static const char call[] = "quench_release_piece";
    struct allocation *record = memory_find_reaching(address);
    struct piece *space = record && record->piece ? pieces_around(address) : NULL;
    uint64_t start = space ? address + pieces_shift(space) : 0;
    struct piece *block = space ? pieces_starting_at(space, start, PIECE_BLOCK) : NULL;
    if (block) {
        block->released = true;
        pieces_end(block);
    } else if (record && record->origin && record->start == address) {
        if (!record->claimed)
            report_second_release(call, memory_describe_piece(record, record->label, ""));
        record->claimed = false;
        if (space)
            pieces_end(space);
        return record->origin;
    } else if (space) {
        annotation_release_ended(call, space, start);
    }
    return address;
}

static void *release_piece(void *block)
{
    annotation_enter();
    block = (void *)release((uintptr_t)block);
    annotation_leave();
    return block;
}

const struct piece_calls quench_pieces_1 = {name_piece, release_piece};
