#include "vgpu/checks/piece_bounds.h"

#include "core/memory.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static struct description describe(const struct piece *piece, const char *state)
{
    return piece->parent ? memory_describe_piece(piece->root, piece->name, state)
                         : memory_describe(piece->root);
}

struct description piece_describe(const struct piece *piece)
{
    return describe(piece, "");
}

static uint64_t end_of(const struct piece *piece)
{
    return piece->start + piece->size;
}

static bool refuse(enum finding_kind kind, const struct piece *piece, struct claim claim,
                   struct ruling *ruling)
{
    ruling->kind = kind;
    bounds_describe_place(claim.address - piece->start, claim.size, piece->size,
                          describe(piece, kind == KIND_USE_AFTER_FREE ? "released " : "").text,
                          ruling->where, sizeof ruling->where);
    return false;
}

// An overrun is likelier than a use after the end, which is likelier than a wild access.
static bool refuse_gap(const struct piece *parent, struct claim claim, struct ruling *ruling)
{
    const struct piece *before = NULL, *after = pieces_next(parent, parent->start, claim.ticket);
    for (; after && after->start <= claim.address;
         after = pieces_next(parent, end_of(after), claim.ticket))
        before = after;
    if (before && claim.address <= end_of(before))
        return refuse(KIND_OUT_OF_BOUNDS, before, claim, ruling);
    const struct piece *old;
    for (size_t age = 0; (old = pieces_ended(age)); age++)
        if (old->parent == parent && old->died < claim.ticket &&
            piece_holds(old, claim.address, claim.size))
            return refuse(KIND_USE_AFTER_FREE, old, claim, ruling);
    if (before && (!after || claim.address - end_of(before) <= after->start - claim.address))
        return refuse(KIND_OUT_OF_BOUNDS, before, claim, ruling);
    refuse(KIND_OUT_OF_BOUNDS, after ? after : parent, claim, ruling);
    size_t length = strlen(ruling->where);
    if (!after)
        snprintf(ruling->where + length, sizeof ruling->where - length, ", but in no piece of it");
    return false;
}

// A copy may take a whole layout, or several of its columns. One that stops short of the end of a
// second column has overrun the first.
static bool spans_columns(const struct piece *parent, const struct piece *first, struct claim claim)
{
    if (claim.access != ACCESS_NONE || !first || first->role != PIECE_COLUMN)
        return false;
    const struct piece *second = pieces_next(parent, end_of(first), claim.ticket);
    return claim.size == parent->size || (second && end_of(second) <= claim.address + claim.size);
}

static unsigned permission_of(const struct piece *piece, uint64_t ticket)
{
    for (; piece; piece = piece->parent) {
        size_t count = piece->permission_count;
        while (count && piece->permissions[count - 1].since >= ticket)
            count--;
        if (count && piece->permissions[count - 1].accesses)
            return piece->permissions[count - 1].accesses;
    }
    return 0;
}

// Where the host can write, it may have done so already.
static void freshen(struct piece *piece)
{
    const struct allocation *root = piece->root;
    if (!piece->stale || root->kind != MEMORY_DEVICE)
        return;
    uint8_t *host = root->host + (end_of(piece) - piece->stale - root->start);
    if (piece->role == PIECE_BLOCK && device.environment.fill != FILL_STALE)
        backing_fill(host, (uint8_t)fill_byte(device.environment.fill), piece->stale);
    unset_forget(host, piece->stale);
    piece->stale = 0;
}

static void freshen_outer(struct piece *piece)
{
    if (piece->parent)
        freshen_outer(piece->parent);
    freshen(piece);
}

static void freshen_inner(const struct piece *piece, struct claim claim)
{
    for (struct piece *child = pieces_next(piece, claim.address, claim.ticket);
         child && child->start < claim.address + claim.size;
         child = pieces_next(piece, end_of(child), claim.ticket)) {
        freshen(child);
        freshen_inner(child, claim);
    }
}

// Gives the innermost piece that holds the claim, and the first child of that which comes after.
static struct piece *descend(struct piece *piece, struct claim claim, struct piece **next)
{
    while ((*next = pieces_next(piece, claim.address, claim.ticket)) &&
           piece_holds(*next, claim.address, claim.size))
        piece = *next;
    return piece;
}

bool piece_bounds_admit(const struct allocation *allocation, struct claim claim,
                        struct ruling *ruling)
{
    uint64_t shift = pieces_shift(allocation->piece);
    claim.address += shift;
    if (claim.ticket > allocation->piece->died)
        return refuse(KIND_USE_AFTER_FREE, allocation->piece, claim, ruling);
    struct piece *next, *piece = descend(allocation->piece, claim, &next);
    if (claim.ticket > piece->fenced && !spans_columns(piece, next, claim))
        return refuse_gap(piece, claim, ruling);

    unsigned permitted = permission_of(piece, claim.ticket);
    if (permitted && claim.access != ACCESS_NONE && !(permitted >> claim.access & 1)) {
        ruling->kind = KIND_ILLEGAL_ADDRESS;
        snprintf(ruling->where, sizeof ruling->where, "which the permissions of %s forbid",
                 piece_describe(piece).text);
        return false;
    }
    if (claim.ticket != PIECES_PRESENT) {
        freshen_outer(piece);
        freshen_inner(piece, claim);
    }
    ruling->piece = piece;
    ruling->start = piece->start - shift;
    ruling->from = (piece->divided ? claim.address : piece->start) - shift;
    ruling->to = (next ? MAX(next->start, claim.address) : end_of(piece)) - shift;
    ruling->unrestricted = !allocation->piece->divided && !permitted;
    return true;
}

struct whereabouts piece_bounds_find(const struct allocation *allocation, uint64_t address)
{
    if (!allocation->piece)
        return (struct whereabouts){memory_describe(allocation), address - allocation->start,
                                    allocation->size};
    struct claim claim = {address + pieces_shift(allocation->piece), 1, device.ticket, ACCESS_NONE};
    struct piece *next, *piece = descend(allocation->piece, claim, &next);
    return (struct whereabouts){piece_describe(piece), claim.address - piece->start, piece->size};
}
