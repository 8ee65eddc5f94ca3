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
    CLASS_OTHER
};

// The types of each class stand in rising size. CLASS_OTHER can be declared but not computed with.
#define PTX_TYPES(X)                    \
    X(PRED, "pred", CLASS_PREDICATE, 1) \
    X(B8, "b8", CLASS_BITS, 1)          \
    X(B16, "b16", CLASS_BITS, 2)        \
    X(B32, "b32", CLASS_BITS, 4)        \
    X(B64, "b64", CLASS_BITS, 8)        \
    X(U8, "u8", CLASS_UNSIGNED, 1)      \
    X(U16, "u16", CLASS_UNSIGNED, 2)    \
    X(U32, "u32", CLASS_UNSIGNED, 4)    \
    X(U64, "u64", CLASS_UNSIGNED, 8)    \
    X(S8, "s8", CLASS_SIGNED, 1)        \
    X(S16, "s16", CLASS_SIGNED, 2)      \
    X(S32, "s32", CLASS_SIGNED, 4)      \
    X(S64, "s64", CLASS_SIGNED, 8)      \
    X(F32, "f32", CLASS_FLOAT, 4)       \
    X(F64, "f64", CLASS_FLOAT, 8)       \
    X(F16, "f16", CLASS_OTHER, 2)       \
    X(F16X2, "f16x2", CLASS_OTHER, 4)   \
    X(BF16, "bf16", CLASS_OTHER, 2)     \
    X(BF16X2, "bf16x2", CLASS_OTHER, 4) \
    X(B128, "b128", CLASS_OTHER, 16)

#define X(symbol, name, class, size) TYPE_##symbol,
enum ptx_type { PTX_TYPES(X) TYPE_NONE };
#undef X

struct type_facts {
    const char *name;
    enum type_class class;
    uint32_t size;
};

extern const struct type_facts ptx_types[TYPE_NONE + 1];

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
