// Integers in byte strings, at any alignment, and bit fields as data sheets number them.
#pragma once

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "CUDA hosts are little-endian");

#define DEFINE_BYTE_ACCESS(width)                                          \
    static inline uint##width##_t load_le##width(const void *bytes)        \
    {                                                                      \
        uint##width##_t value;                                             \
        memcpy(&value, bytes, sizeof value);                               \
        return value;                                                      \
    }                                                                      \
    static inline uint##width##_t load_be##width(const void *bytes)        \
    {                                                                      \
        return __builtin_bswap##width(load_le##width(bytes));              \
    }                                                                      \
    static inline void store_le##width(void *bytes, uint##width##_t value) \
    {                                                                      \
        memcpy(bytes, &value, sizeof value);                               \
    }

DEFINE_BYTE_ACCESS(16)
DEFINE_BYTE_ACCESS(32)
DEFINE_BYTE_ACCESS(64)

// Bits high:low of `word`, both included; at most 32 of them.
static inline uint32_t bits_get(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)(word >> low & ((UINT64_C(2) << (high - low)) - 1));
}

// `word` with bits high:low replaced by the low bits of `value`.
static inline uint64_t bits_set(uint64_t word, unsigned high, unsigned low, uint64_t value)
{
    uint64_t mask = ((UINT64_C(2) << (high - low)) - 1) << low;
    return (word & ~mask) | (value << low & mask);
}
