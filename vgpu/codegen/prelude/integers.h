// What PTX's integer and bit instructions compute, for every operand. Types have PTX's names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

typedef bool pred;
typedef uint8_t u8, b8;
typedef uint16_t u16, b16;
typedef uint32_t u32, b32, u16x2, s16x2;
typedef uint64_t u64, b64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef __int128_t s128;
typedef __uint128_t u128, b128;

// The manual leaves division by zero open; here every bit of the result is set.
#define DEFINE_INTEGER(type, wide, width, is_signed)                         \
    INLINE type high_product_##type(type a, type b)                          \
    {                                                                        \
        return (type)((wide)a * (wide)b >> (width));                         \
    }                                                                        \
    INLINE type quotient_##type(type a, type b)                              \
    {                                                                        \
        if ((is_signed) && b == (type)-1)                                    \
            return (type)(0 - (u64)a);                                       \
        return b ? (type)(a / b) : (type)-1;                                 \
    }                                                                        \
    INLINE type remainder_##type(type a, type b)                             \
    {                                                                        \
        if ((is_signed) && b == (type)-1)                                    \
            return 0;                                                        \
        return b ? (type)(a % b) : (type)-1;                                 \
    }                                                                        \
    INLINE type shift_right_##type(type a, u32 count)                        \
    {                                                                        \
        return (type)(count < (width) ? a >> count : a >> ((width)-1) >> 1); \
    }

DEFINE_INTEGER(u16, u32, 16, false)
DEFINE_INTEGER(u32, u64, 32, false)
DEFINE_INTEGER(u64, u128, 64, false)
DEFINE_INTEGER(s16, s32, 16, true)
DEFINE_INTEGER(s32, s64, 32, true)
DEFINE_INTEGER(s64, s128, 64, true)

INLINE s128 clamp(s128 value, s128 low, s128 high)
{
    return value < low ? low : value > high ? high : value;
}

INLINE s32 saturate_s32(s64 value)
{
    return (s32)clamp(value, INT32_MIN, INT32_MAX);
}

INLINE u64 low_bits(u32 count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

INLINE s128 saturate_to(s128 value, u32 width, bool is_signed)
{
    s128 highest = low_bits(width - is_signed);
    return clamp(value, is_signed ? ~highest : 0, highest);
}

// The low `count` bits of `value`, extended with zeros or with the highest of them.
INLINE s64 extend(u64 value, u32 count, bool is_signed)
{
    bool negative = is_signed && count && (value >> (count < 64 ? count - 1 : 63) & 1);
    return (s64)(negative ? value | ~low_bits(count) : value & low_bits(count));
}

INLINE s64 product_24(u32 a, u32 b, bool is_signed)
{
    return extend(a, 24, is_signed) * extend(b, 24, is_signed);
}

// The sum over `count` pairs: the fields of `a`, and the bytes of `b`.
INLINE u32 dot_product(u32 a, bool a_signed, u32 b, bool b_signed, u32 count)
{
    u32 sum = 0, width = 32 / count;
    for (u32 i = 0; i < count; i++)
        sum += (u32)(extend(a >> i * width, width, a_signed) * extend(b >> i * 8, 8, b_signed));
    return sum;
}

INLINE u64 add_carrying(u64 a, u64 b, bool in, u32 width, bool *out)
{
    u128 sum = (u128)(a & low_bits(width)) + (b & low_bits(width)) + in;
    *out = sum >> width & 1;
    return (u64)sum;
}

INLINE u32 leading_zeros(u64 a, u32 width)
{
    return a ? (u32)__builtin_clzll(a) - (64 - width) : width;
}

// The highest bit that is no sign bit. `a` comes extended to 64 bits.
INLINE u32 find_top_bit(u64 a, u32 width, bool is_signed, bool as_shift)
{
    u64 magnitude = is_signed && (s64)a < 0 ? ~a : a;
    u32 zeros = leading_zeros(magnitude, width);
    return !magnitude ? UINT32_MAX : as_shift ? zeros : width - 1 - zeros;
}

// The place of set bit number `offset`, counted up or down from `base`.
INLINE u32 find_set_bit(u32 mask, u32 base, s32 offset)
{
    if (offset == 0)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    s32 step = offset > 0 ? 1 : -1;
    for (u32 place = base; place < 32; place += (u32)step)
        if (mask >> place & 1 && (offset -= step) == 0)
            return place;
    return UINT32_MAX;
}

// `a` comes extended to 64 bits, which supplies whatever lies beyond its top.
INLINE u64 extract_field(u64 a, u32 place, u32 length, bool is_signed)
{
    place &= 0xff;
    u64 shifted = is_signed ? (u64)shift_right_s64((s64)a, place) : shift_right_u64(a, place);
    return (u64)extend(shifted, length & 0xff, is_signed);
}

INLINE u64 insert_field(u64 field, u64 into, u32 place, u32 length)
{
    place &= 0xff;
    u64 mask = low_bits(length & 0xff);
    return place < 64 ? (into & ~(mask << place)) | (field & mask) << place : into;
}

INLINE u32 at_most_32(u32 count)
{
    return count < 32 ? count : 32;
}

INLINE u32 look_up_logic(u32 a, u32 b, u32 c, u32 table)
{
    u32 result = 0;
#pragma clang loop unroll(full)
    for (u32 row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

// Each nibble of `selector` picks a byte of b:a, or with its top bit that byte's sign.
INLINE u32 permute_bytes(u32 a, u32 b, u32 selector)
{
    u32 result = 0;
#pragma clang loop unroll(full)
    for (u32 i = 0; i < 4; i++, selector >>= 4) {
        u8 byte = (u8)(((u64)b << 32 | a) >> (selector & 7) * 8);
        result |= (u32)(selector & 8 ? (u8)((s8)byte >> 7) : byte) << i * 8;
    }
    return result;
}

// One of the four selectors in `choices`, the first in the lowest bits.
INLINE u32 pick_selector(u64 choices, u32 choice)
{
    return (u16)(choices >> (choice & 3) * 16);
}
