// Floats with less precision than f32. Their C types hold bits; they are computed as doubles and
// rounded once at the end.
#pragma once

#include "vgpu/codegen/prelude/floats.h"

typedef u8 e4m3, e5m2;
typedef u16 f16, bf16, e4m3x2, e5m2x2;
typedef u32 tf32, f16x2, bf16x2;

struct small_format {
    s32 exponent_bits, fraction_bits;
    bool has_infinity;
};

INLINE f64 power_of_two(s32 exponent)
{
    return f64_of((u64)(exponent + 1023) << 52);
}

INLINE s32 bias_of(struct small_format format)
{
    return (1 << (format.exponent_bits - 1)) - 1;
}

INLINE u32 sign_of(struct small_format format)
{
    return 1U << (format.exponent_bits + format.fraction_bits);
}

INLINE u32 largest_of(struct small_format format)
{
    return sign_of(format) - (format.has_infinity ? 1U << format.fraction_bits : 1) - 1;
}

INLINE f64 decode_small(struct small_format format, u32 bits)
{
    u32 magnitude = bits & (sign_of(format) - 1), beyond = largest_of(format) + 1;
    if (magnitude > beyond || (magnitude == beyond && !format.has_infinity))
        return f64_of(INT64_MAX);
    u32 field = magnitude >> format.fraction_bits, steps = field ? field - 1 : 0;
    f64 unit = power_of_two((s32)steps + 1 - bias_of(format) - format.fraction_bits);
    f64 size = magnitude == beyond ? __builtin_inf()
                                   : (magnitude - (steps << format.fraction_bits)) * unit;
    return bits & sign_of(format) ? -size : size;
}

// A NaN becomes the canonical one. A fraction that rounds up to 2 carries into the exponent.
INLINE u32 encode_small(struct small_format format, f64 value, enum rounding rounding)
{
    if (__builtin_isnan(value))
        return sign_of(format) - 1;
    bool negative = __builtin_signbit(value);
    u32 sign = negative ? sign_of(format) : 0;
    if (__builtin_isinf(value))
        return sign | (largest_of(format) + 1);
    s32 exponent = (s32)(bits_of_f64(value) >> 52 & 0x7ff) - 1023, lowest = 1 - bias_of(format);
    exponent = exponent < lowest ? lowest : exponent;
    f64 units = integral_f64(value * power_of_two(format.fraction_bits - exponent), rounding);
    u32 magnitude = ((u32)(exponent - lowest) << format.fraction_bits) + (u32)__builtin_fabs(units);
    bool inward = rounding == ROUND_ZERO || rounding == (negative ? ROUND_UP : ROUND_DOWN);
    return sign | (magnitude > largest_of(format) ? largest_of(format) + !inward : magnitude);
}

// The value stands `shift` bits up in its type.
#define DEFINE_SMALL_FLOAT(type, shift, ...)                                                   \
    static const struct small_format format_##type = {__VA_ARGS__};                            \
    static inline f64 widen_##type(type bits)                                                  \
    {                                                                                          \
        return decode_small(format_##type, (u32)bits >> (shift));                              \
    }                                                                                          \
    static inline type narrow_##type(f64 value, enum rounding rounding)                        \
    {                                                                                          \
        return (type)(encode_small(format_##type, value, rounding) << (shift));                \
    }                                                                                          \
    INLINE type flush_##type(type bits)                                                        \
    {                                                                                          \
        u32 sign = sign_of(format_##type) << (shift);                                          \
        return (bits & ~sign) >> (format_##type.fraction_bits + (shift)) ? bits : bits & sign; \
    }                                                                                          \
    INLINE f64 keep_finite_##type(f64 value)                                                   \
    {                                                                                          \
        f64 largest = decode_small(format_##type, largest_of(format_##type));                  \
        return value > largest ? largest : value < -largest ? -largest : value;                \
    }

DEFINE_SMALL_FLOAT(f16, 0, 5, 10, true)
DEFINE_SMALL_FLOAT(bf16, 0, 8, 7, true)
DEFINE_SMALL_FLOAT(tf32, 13, 8, 10, true)
DEFINE_SMALL_FLOAT(e4m3, 0, 4, 3, false)
DEFINE_SMALL_FLOAT(e5m2, 0, 5, 2, true)

// Of the two doubles around `nearest + error`, the odd one. It is no tie in a smaller type, so
// rounding it again gives what rounding the exact value would.
INLINE f64 made_odd(f64 nearest, f64 error)
{
    u64 bits = bits_of_f64(nearest);
    if (bits & 1 || error == 0 || !__builtin_isfinite(nearest))
        return nearest;
    return f64_of((error < 0) == (nearest < 0) ? bits + 1 : bits - 1);
}

INLINE f64 integer_to_odd(long double exact)
{
    return made_odd((f64)exact, (f64)(exact - (f64)exact));
}

// The product of two small floats is exact as a double.
INLINE f64 small_fma(f64 a, f64 b, f64 c)
{
    f64 product = a * b, sum = product + c, part = sum - product;
    return made_odd(sum, (product - (sum - part)) + (c - part));
}
