// What the named pieces of an allocation say to an access that lies within the allocation.
#pragma once

#include "core/finding.h"
#include "vgpu/device/pieces.h"

struct claim {
    uint64_t address, size;
    uint64_t ticket;    // of the work; PIECES_PRESENT only asks, and touches nothing
    enum access access; // of a kernel; ACCESS_NONE for a copy or a fill
};

struct ruling {
    // If it is let through. The addresses are those that the claim uses.
    struct piece *piece; // the innermost that holds it
    uint64_t start;      // of that piece
    uint64_t from, to;   // the same holds for any such access between these
    bool unrestricted;   // and for any access at all to the allocation

    // If it is not.
    enum finding_kind kind;
    char where[256];
};

// `allocation` is live and has a piece.
bool piece_bounds_admit(const struct allocation *allocation, struct claim claim,
                        struct ruling *ruling);

// For reports: the innermost piece that the running work sees around an address, or else the
// allocation.
struct whereabouts {
    struct description buffer;
    uint64_t offset, size;
};

struct whereabouts piece_bounds_find(const struct allocation *allocation, uint64_t address);

struct description piece_describe(const struct piece *piece);
