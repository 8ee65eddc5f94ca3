// The birth of a NaN or an infinity. In a kernel translated for the check `nan`, each value has a
// tag beside it, which is 0 unless the value is such a number or was worked out from one.
//
//     31: tentative | 30: derived | 29: wide | the number of a birth that the device remembers
#pragma once

#include "vgpu/codegen/prelude/small_floats.h"

#define BIRTH_TENTATIVE (1U << 31) // it has the bits of one, but may be an integer
#define BIRTH_DERIVED (1U << 30)   // not the f32 or f64 itself, but a test of it or the like
#define BIRTH_WIDE (1U << 29)      // an f64
#define BIRTH_NUMBER (BIRTH_WIDE - 1)

// Two tags without a number: of a constant operand, and of a constant truth, which stands for the
// branch that chose it.
#define BIRTH_LITERAL BIRTH_TENTATIVE
#define BIRTH_OF_BRANCH BIRTH_DERIVED

struct birth_operand {
    f64 value;
    u32 birth;
};

// `form` has the flags that a new tag gets.
struct birth_services {
    // The number of the birth behind a result that is not finite; and behind one of the operands.
    u32 (*compute)(struct thread *thread, u32 site, const char *operation, f64 result,
                   const struct birth_operand *operands, u32 count);
    u32 (*inspect)(struct thread *thread, u32 site, const struct birth_operand *operands,
                   u32 count);

    u32 (*constant)(struct thread *thread, u32 site, u64 bits, u32 size, u32 form);

    // `value` is what was read at `at`, which an atomic has overwritten since.
    u32 (*load)(struct thread *thread, u32 site, const u8 *at, const void *value, u32 size,
                u32 form);
    void (*store)(struct thread *thread, u32 site, const u8 *at, u32 size, u32 birth, bool global);
    void (*copy)(const void *to, const void *from, u64 size);
};

INLINE u32 derived_birth(u32 birth)
{
    return birth && !(birth & BIRTH_TENTATIVE) ? birth | BIRTH_DERIVED : 0;
}

INLINE u32 firmer_birth(u32 a, u32 b)
{
    return !a || (b & BIRTH_NUMBER && (a & BIRTH_TENTATIVE || !(a & BIRTH_NUMBER))) ? b : a;
}

// Of two lanes, the one that is further from being a number.
INLINE f64 worse_lane(f64 a, f64 b)
{
    return __builtin_isnan(b) || __builtin_isfinite(a) ? b : a;
}
