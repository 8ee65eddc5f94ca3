// What PTX's floating-point instructions compute, where a C operator does not say it.
#pragma once

#include "vgpu/codegen/prelude/abi.h"
#include "vgpu/codegen/prelude/integers.h"

typedef float f32;
typedef double f64;

// `suffix` picks the C library's function for the type.
#define DEFINE_FLOAT(type, bits, suffix)                                                   \
    INLINE bits bits_of_##type(type value)                                                 \
    {                                                                                      \
        return (union {                                                                    \
                   type value;                                                             \
                   bits raw;                                                               \
               }){.value = value}                                                          \
            .raw;                                                                          \
    }                                                                                      \
    INLINE type type##_of(bits raw)                                                        \
    {                                                                                      \
        return (union {                                                                    \
                   type value;                                                             \
                   bits raw;                                                               \
               }){.raw = raw}                                                              \
            .value;                                                                        \
    }                                                                                      \
    INLINE bool is_subnormal_##type(type a)                                                \
    {                                                                                      \
        return a != 0 && __builtin_isfinite(a) && !__builtin_isnormal(a);                  \
    }                                                                                      \
    INLINE type flush_##type(type a)                                                       \
    {                                                                                      \
        return is_subnormal_##type(a) ? __builtin_copysign##suffix(0, a) : a;              \
    }                                                                                      \
    INLINE type saturate_##type(type a)                                                    \
    {                                                                                      \
        return a > 0 ? (a < 1 ? a : 1) : 0;                                                \
    }                                                                                      \
    /* A NaN loses to a number, and -0 is less than +0. */                                 \
    INLINE type minimum_##type(type a, type b)                                             \
    {                                                                                      \
        return a == b            ? type##_of(bits_of_##type(a) | bits_of_##type(b))        \
               : a < b || b != b ? a                                                       \
                                 : b;                                                      \
    }                                                                                      \
    INLINE type maximum_##type(type a, type b)                                             \
    {                                                                                      \
        return a == b            ? type##_of(bits_of_##type(a) & bits_of_##type(b))        \
               : a > b || b != b ? a                                                       \
                                 : b;                                                      \
    }                                                                                      \
    INLINE type unless_nan_##type(type result, type a, type b)                             \
    {                                                                                      \
        return a != a || b != b ? type##_of((bits)-1 >> 1) : result;                       \
    }                                                                                      \
    INLINE type with_xor_sign_##type(type result, type a, type b)                          \
    {                                                                                      \
        bool differ = !__builtin_signbit(a) != !__builtin_signbit(b);                      \
        return differ && result == result ? -result : result;                              \
    }                                                                                      \
    INLINE type integral_##type(type a, enum rounding rounding)                            \
    {                                                                                      \
        return rounding == ROUND_ZERO   ? __builtin_trunc##suffix(a)                       \
               : rounding == ROUND_DOWN ? __builtin_floor##suffix(a)                       \
               : rounding == ROUND_AWAY ? __builtin_round##suffix(a)                       \
               : rounding == ROUND_UP   ? __builtin_ceil##suffix(a)                        \
                                        : __builtin_nearbyint##suffix(a);                    \
    }                                                                                      \
    /* A long double holds every 64-bit integer and every double exactly. */               \
    INLINE type narrow_##type(long double exact, enum rounding rounding)                   \
    {                                                                                      \
        type nearest = (type)exact;                                                        \
        bool up = rounding == ROUND_UP || (rounding == ROUND_ZERO && exact < 0);           \
        if (up ? nearest < exact : nearest > exact)                                        \
            return __builtin_nextafter##suffix(nearest,                                    \
                                               up ? __builtin_inff() : -__builtin_inff()); \
        return nearest;                                                                    \
    }

// NOLINTBEGIN(misc-redundant-expression): a != a finds a NaN
DEFINE_FLOAT(f32, u32, f)
DEFINE_FLOAT(f64, u64, )
// NOLINTEND(misc-redundant-expression)

// `integral` has no fraction. It is clamped to the range of an integer of `width` bits. NaN gives
// 0, but the top bit alone where either type has 64 bits.
INLINE u64 to_integer(f64 integral, u32 source_width, u32 width, bool is_signed)
{
    u64 top_bit = UINT64_C(1) << (width - 1);
    f64 low = is_signed ? -(f64)top_bit : 0, beyond = is_signed ? (f64)top_bit : 2 * (f64)top_bit;
    if (__builtin_isnan(integral))
        return source_width == 64 || width == 64 ? top_bit : 0;
    if (integral >= beyond)
        return low_bits(width - is_signed);
    integral = integral < low ? low : integral;
    return is_signed || width < 64 ? (u64)(s64)integral : (u64)integral;
}

// For .relu. A double holds every value that it applies to.
INLINE f64 rectify(f64 a)
{
    return a <= 0 ? 0 : a;
}

// Computed as a * (1 / b) with a reciprocal that has no subnormal values.
INLINE f32 approximate_quotient(f32 a, f32 b)
{
    return __builtin_fabsf(b) > 0x1p126F ? a * __builtin_copysignf(0, b) : a / b;
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 read and write the upper half of a double alone.
INLINE f64 upper_half(f64 a)
{
    return f64_of(bits_of_f64(a) >> 32 << 32);
}
