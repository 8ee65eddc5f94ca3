// PTX's fundamental types and state spaces.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum type_class {
    CLASS_PREDICATE,
    CLASS_BITS,
    CLASS_UNSIGNED,
    CLASS_SIGNED,
    CLASS_FLOAT,
    CLASS_SMALL_FLOAT,
    CLASS_PACKED,
    CLASS_OTHER
};

// The integers of each class stand in rising size. The last column is the type of a lane.
#define PTX_TYPES(X)                            \
    X(PRED, "pred", CLASS_PREDICATE, 1, PRED)   \
    X(B8, "b8", CLASS_BITS, 1, B8)              \
    X(B16, "b16", CLASS_BITS, 2, B16)           \
    X(B32, "b32", CLASS_BITS, 4, B32)           \
    X(B64, "b64", CLASS_BITS, 8, B64)           \
    X(B128, "b128", CLASS_BITS, 16, B128)       \
    X(U8, "u8", CLASS_UNSIGNED, 1, U8)          \
    X(U16, "u16", CLASS_UNSIGNED, 2, U16)       \
    X(U32, "u32", CLASS_UNSIGNED, 4, U32)       \
    X(U64, "u64", CLASS_UNSIGNED, 8, U64)       \
    X(S8, "s8", CLASS_SIGNED, 1, S8)            \
    X(S16, "s16", CLASS_SIGNED, 2, S16)         \
    X(S32, "s32", CLASS_SIGNED, 4, S32)         \
    X(S64, "s64", CLASS_SIGNED, 8, S64)         \
    X(F32, "f32", CLASS_FLOAT, 4, F32)          \
    X(F64, "f64", CLASS_FLOAT, 8, F64)          \
    X(E4M3, "e4m3", CLASS_SMALL_FLOAT, 1, E4M3) \
    X(E5M2, "e5m2", CLASS_SMALL_FLOAT, 1, E5M2) \
    X(F16, "f16", CLASS_SMALL_FLOAT, 2, F16)    \
    X(BF16, "bf16", CLASS_SMALL_FLOAT, 2, BF16) \
    X(TF32, "tf32", CLASS_SMALL_FLOAT, 4, TF32) \
    X(E4M3X2, "e4m3x2", CLASS_PACKED, 2, E4M3)  \
    X(E5M2X2, "e5m2x2", CLASS_PACKED, 2, E5M2)  \
    X(F16X2, "f16x2", CLASS_PACKED, 4, F16)     \
    X(BF16X2, "bf16x2", CLASS_PACKED, 4, BF16)  \
    X(U16X2, "u16x2", CLASS_PACKED, 4, U16)     \
    X(S16X2, "s16x2", CLASS_PACKED, 4, S16)

#define X(symbol, name, class, size, lane) TYPE_##symbol,
enum ptx_type { PTX_TYPES(X) TYPE_NONE };
#undef X

struct type_facts {
    const char *name;
    enum type_class class;
    uint32_t size;
    enum ptx_type lane;
};

extern const struct type_facts ptx_types[TYPE_NONE + 1];

static inline bool is_integer(enum ptx_type type)
{
    return ptx_types[type].class >= CLASS_BITS && ptx_types[type].class <= CLASS_SIGNED;
}

// TYPE_NONE if there is no such type. The name has no dot.
enum ptx_type ptx_type_named(const char *name);

enum ptx_space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONST,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAM,
    SPACE_COUNT,
};

extern const char *const ptx_space_names[SPACE_COUNT];

// SPACE_GENERIC if there is no such space.
enum ptx_space ptx_space_named(const char *name);
