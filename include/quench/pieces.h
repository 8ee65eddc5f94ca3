// Names the pieces of a CUDA allocation: the blocks that an allocator hands out, and the columns of
// a structure of arrays. Quench then checks each piece as if it were an allocation of its own.
//
// There is nothing to link, and any thread may call. Without Quench, in device code, and for memory
// that is not CUDA's, both functions give their first argument back and do nothing else.
#ifndef QUENCH_PIECES_H
#define QUENCH_PIECES_H

#include <stddef.h>

enum quench_piece_flags {
    QUENCH_BLOCK = 0,  // its content is lost, and it lasts until it is released
    QUENCH_COLUMN = 1, // it keeps its content, and lasts as long as the memory around it

    // Add this where code computes one piece's address from another's. Then an overrun is seen only
    // if it meets no other piece. Memory that the host can touch always stays in place.
    QUENCH_IN_PLACE = 2
};

#ifdef __CUDACC__
#define QUENCH_PIECES_INLINE static inline __host__ __device__
#else
#define QUENCH_PIECES_INLINE static inline
#endif

// Gives the pointer to use for the piece: the same bytes, perhaps at an address far from any other.
// `memory` stays good for copying the whole. It may lie in another piece. Earlier pieces that the
// new one overlaps end, but a column that is named again stays as it is. `name` is copied.
QUENCH_PIECES_INLINE void *quench_name_piece(void *memory, size_t size, const char *name,
                                             unsigned flags);

// Ends a block and the pieces in it, for work that is queued from now on. Gives the `memory` that
// it was named with.
QUENCH_PIECES_INLINE void *quench_release_piece(void *block);

// The rest is not for use by programs.

struct quench_pieces_1 {
    void *(*name)(void *memory, size_t size, const char *name, unsigned flags);
    void *(*release)(void *block);
};

#if defined(__linux__) && !defined(__CUDA_ARCH__)

// A weak reference to Quench itself would be bound to null in a program that is not position
// independent. These are weak since glibc before 2.34 has them in a library apart.
static void *quench_dlsym(void *library, const char *symbol) __attribute__((weakref("dlsym")));
static char *quench_dlerror(void) __attribute__((weakref("dlerror")));

static inline const struct quench_pieces_1 *quench_find_pieces(void)
{
    static void *known; // its own address, if Quench is absent
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!found) {
        found = quench_dlsym ? quench_dlsym(NULL, "quench_pieces_1") : NULL;
        if (!found && quench_dlerror)
            quench_dlerror(); // The failure is not the program's to see.
        found = found ? found : (void *)&known;
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    return found == (void *)&known ? NULL : (const struct quench_pieces_1 *)found;
}

#else

QUENCH_PIECES_INLINE const struct quench_pieces_1 *quench_find_pieces(void)
{
    return NULL;
}

#endif

QUENCH_PIECES_INLINE void *quench_name_piece(void *memory, size_t size, const char *name,
                                             unsigned flags)
{
    const struct quench_pieces_1 *quench = quench_find_pieces();
    return quench ? quench->name(memory, size, name, flags) : memory;
}

QUENCH_PIECES_INLINE void *quench_release_piece(void *block)
{
    const struct quench_pieces_1 *quench = quench_find_pieces();
    return quench ? quench->release(block) : block;
}

#undef QUENCH_PIECES_INLINE

#endif
