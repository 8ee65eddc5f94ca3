#include "vgpu/device/pieces.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// So many ended pieces stay known once no work needs them, to name a use after their end.
#define REMEMBERED ((size_t)128)

// The rest of the addresses are left to allocations.
#define MOVED_LIMIT 16384

static uint64_t now, oldest;
static struct piece **ended; // in that order, so children stand before their parents
static size_t ended_count, moved_count;

static void forget(struct piece *piece)
{
    if (piece->own) {
        piece->own->live = false;
        piece->own->piece = NULL;
        moved_count--;
    }
    free(piece->children);
    free(piece->permissions);
    free(piece);
}

static void forget_oldest(size_t count)
{
    for (size_t i = 0; i < count; i++)
        forget(ended[i]);
    ended_count -= count;
    if (count)
        memmove(ended, ended + count, ended_count * sizeof(struct piece *));
}

// The number of ended pieces that the ticket no longer sees.
static size_t ended_before(uint64_t ticket)
{
    size_t low = 0;
    for (size_t high = ended_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ended[middle]->died < ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void pieces_set_time(uint64_t last, uint64_t first_pending)
{
    now = last;
    oldest = first_pending;
    size_t unneeded = ended_before(oldest);
    if (unneeded > 2 * REMEMBERED)
        forget_oldest(unneeded - REMEMBERED);
}

static struct piece *create(struct allocation *root, uint64_t start, uint64_t size)
{
    struct piece piece = {.start = start,
                          .size = size,
                          .root = root,
                          .died = PIECES_PRESENT,
                          .fenced = PIECES_PRESENT};
    return memory_copy(&piece, sizeof piece);
}

struct piece *pieces_around(uint64_t address)
{
    struct allocation *allocation = memory_find_reaching(address);
    if (!allocation || !allocation->live)
        return NULL;
    if (!allocation->piece)
        allocation->piece = create(allocation, allocation->start, allocation->size);
    return allocation->piece->died == PIECES_PRESENT ? allocation->piece : NULL;
}

// The number of live children that end at or before `start`.
static size_t children_before(const struct piece *parent, uint64_t start)
{
    size_t low = 0;
    for (size_t high = parent->child_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (parent->children[middle]->start + parent->children[middle]->size <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct piece *pieces_next(const struct piece *parent, uint64_t start, uint64_t ticket)
{
    if (!parent->divided)
        return NULL;
    struct piece *first = NULL;
    for (size_t i = children_before(parent, start); !first && i < parent->child_count; i++)
        if (piece_is_seen(parent->children[i], ticket) && parent->children[i]->size)
            first = parent->children[i];
    for (size_t i = ended_before(ticket); i < ended_count && !(first && first->start <= start);
         i++) {
        struct piece *piece = ended[i];
        if (piece->parent == parent && piece_is_seen(piece, ticket) && piece->size &&
            piece->start + piece->size > start && (!first || piece->start < first->start))
            first = piece;
    }
    return first;
}

// Empty children at an address stand just before the one that holds it.
static struct piece *find_child(const struct piece *parent, uint64_t start, uint64_t size,
                                enum piece_role role)
{
    size_t count = MIN(children_before(parent, start) + 1, parent->child_count);
    while (count-- && parent->children[count]->start >= start) {
        struct piece *child = parent->children[count];
        if (child->start == start && child->size == size && child->role == role)
            return child;
    }
    return NULL;
}

struct piece *pieces_starting_at(const struct piece *parent, uint64_t start, enum piece_role role)
{
    struct piece *empty = find_child(parent, start, 0, role);
    if (empty && !empty->own)
        return empty;
    struct piece *child = pieces_next(parent, start, PIECES_PRESENT);
    if (!child || child->own || child->start > start)
        return NULL;
    struct piece *inner = pieces_starting_at(child, start, role);
    return inner ? inner : child->start == start && child->role == role ? child : NULL;
}

// A layout that is made anew replaces the old one, while one that is too large stays in its block.
static bool belongs_in(const struct piece *outer, uint64_t start, uint64_t size,
                       enum piece_role role)
{
    if (role == PIECE_COLUMN)
        return outer->role != PIECE_COLUMN && outer->start <= start;
    return piece_holds(outer, start, size) && (size < outer->size || role != outer->role);
}

struct piece *pieces_parent_for(struct piece *space, uint64_t start, uint64_t size,
                                enum piece_role role)
{
    struct piece *child = pieces_next(space, start, PIECES_PRESENT);
    return child && !child->own && belongs_in(child, start, size, role)
               ? pieces_parent_for(child, start, size, role)
               : space;
}

static void end_child(struct piece *parent, size_t index)
{
    struct piece *piece = parent->children[index];
    memmove(parent->children + index, parent->children + index + 1,
            (--parent->child_count - index) * sizeof(struct piece *));
    pieces_end_children(piece);
    piece->died = now;
    *APPEND(ended, ended_count) = piece;
}

void pieces_end_children(struct piece *piece)
{
    while (piece->child_count)
        end_child(piece, piece->child_count - 1);
}

void pieces_end(struct piece *piece)
{
    struct piece *parent = piece->parent;
    size_t index = MIN(children_before(parent, piece->start), parent->child_count - 1);
    while (parent->children[index] != piece)
        index--;
    end_child(parent, index);
}

struct piece *pieces_add(struct piece *parent, uint64_t start, uint64_t size, enum piece_role role)
{
    struct piece *piece = role == PIECE_COLUMN ? find_child(parent, start, size, role) : NULL;
    if (piece)
        return piece;
    size_t index = children_before(parent, start);
    while (index < parent->child_count && parent->children[index]->start < start + size)
        end_child(parent, index);

    piece = create(parent->root, start, size);
    piece->role = role;
    piece->parent = parent;
    piece->born = now;
    (void)APPEND(parent->children, parent->child_count);
    memmove(parent->children + index + 1, parent->children + index,
            (parent->child_count - 1 - index) * sizeof(struct piece *));
    parent->divided = true;
    return parent->children[index] = piece;
}

// The host cannot follow a move, nor can the other devices' instances of a variable.
void pieces_move(struct piece *piece, uint64_t origin)
{
    const struct allocation *root = piece->root;
    if (piece->own || root->kind != MEMORY_DEVICE || root->name || moved_count == MOVED_LIMIT)
        return;
    piece->own = memory_alias(root, piece->start - root->start, piece->size);
    if (!piece->own)
        return;
    piece->own->piece = piece;
    piece->own->origin = origin;
    moved_count++;
}

void pieces_rename(struct piece *piece, const char *name)
{
    struct allocation *record = piece->parent ? piece->own : piece->root;
    snprintf(piece->name, sizeof piece->name, "%s", name ? name : "");
    if (record)
        memcpy(record->label, piece->name, sizeof record->label);
}

void pieces_fence(struct piece *piece)
{
    piece->fenced = MIN(piece->fenced, now);
}

void pieces_permit(struct piece *piece, unsigned accesses)
{
    if (oldest > now)
        piece->permission_count = 0;
    *APPEND(piece->permissions, piece->permission_count) = (struct permission){now, accesses};
}

struct piece *pieces_ended(size_t age)
{
    return age < ended_count ? ended[ended_count - 1 - age] : NULL;
}

void pieces_drop(struct allocation *root)
{
    pieces_end_children(root->piece);
    size_t kept = 0;
    for (size_t i = 0; i < ended_count; i++) {
        if (ended[i]->root == root)
            forget(ended[i]);
        else
            ended[kept++] = ended[i];
    }
    ended_count = kept;
    forget(root->piece);
    root->piece = NULL;
}

void pieces_restart(void)
{
    forget_oldest(ended_count);
}
