// The named pieces of allocations, as a tree under each. A piece lies in place, or has moved to
// addresses of its own that map to the same backing.
//
// The host names and ends pieces ahead of the work that it has queued, so each change carries the
// ticket of the last work before it, and work sees the pieces as they were when it was queued.
#pragma once

#include "vgpu/device/memory.h"

#include <stddef.h>

// As a ticket: work that would be queued now. As the time of a change: not yet.
#define PIECES_PRESENT UINT64_MAX

enum piece_role {
    PIECE_WHOLE, // the allocation itself
    PIECE_BLOCK,
    PIECE_COLUMN,
    PIECE_HEAP, // this and the next are NVTX's
    PIECE_REGION,
};

// What kernels may do, as a bit for each enum access. 0 leaves it to the enclosing piece.
#define PERMISSION_GIVEN 1U
struct permission {
    uint64_t since;
    unsigned accesses;
};

struct piece {
    enum piece_role role;
    uint64_t start, size; // in the addresses of the root, also if it has moved
    struct allocation *root;
    struct allocation *own; // NULL if it lies in place
    struct piece *parent;
    struct piece **children; // the live ones, by address
    size_t child_count;
    struct permission *permissions; // oldest first
    size_t permission_count;

    uint64_t born, died;
    uint64_t fenced; // after this, what lies in none of its children is out of bounds

    // Bytes at its end that become unset at the first access: until then, work that was queued for
    // the last owner of the memory may need them.
    uint64_t stale;

    bool divided;          // it has had children
    bool released;         // by the program, and not by the end of its memory
    struct region measure; // the bounds check's own
    char name[LABEL_SIZE];
};

// Before any change: the ticket of the last work that was queued, and of the first not yet done.
void pieces_set_time(uint64_t last, uint64_t first_pending);

// The live allocation or moved piece that holds the address or ends at it, as a piece. Else NULL.
struct piece *pieces_around(uint64_t address);

// Between the addresses that reach `space`, which has moved or is a whole, and those of its root.
static inline uint64_t pieces_shift(const struct piece *space)
{
    return space->own ? space->start - space->own->start : 0;
}

static inline bool piece_holds(const struct piece *piece, uint64_t start, uint64_t size)
{
    return start - piece->start <= piece->size && size <= piece->size - (start - piece->start);
}

static inline bool piece_is_seen(const struct piece *piece, uint64_t ticket)
{
    return piece->born < ticket && ticket <= piece->died;
}

// Of the children that the ticket sees, the first that ends after `start`. Else NULL.
struct piece *pieces_next(const struct piece *parent, uint64_t start, uint64_t ticket);

// The innermost live piece of that role that starts at `start` and lies in place under `parent`.
struct piece *pieces_starting_at(const struct piece *parent, uint64_t start, enum piece_role role);

// Where a new piece belongs among those that lie in place under `space`. It may not fit there.
struct piece *pieces_parent_for(struct piece *space, uint64_t start, uint64_t size,
                                enum piece_role role);

// Ends the children that it overlaps. A column that is there already is given again.
struct piece *pieces_add(struct piece *parent, uint64_t start, uint64_t size, enum piece_role role);

// `origin` is the address that the program knew it by. If it cannot move, it stays in place.
void pieces_move(struct piece *piece, uint64_t origin);

void pieces_rename(struct piece *piece, const char *name);
void pieces_fence(struct piece *piece);
void pieces_permit(struct piece *piece, unsigned accesses);
void pieces_end(struct piece *piece);
void pieces_end_children(struct piece *piece);

// The pieces that have ended and are still known, by their age from 0 on; then NULL.
struct piece *pieces_ended(size_t age);

// For memory.c: all pieces of an allocation go with it, and those that have ended with the input.
void pieces_drop(struct allocation *root);
void pieces_restart(void);
