// Arithmetic that rounds other than to nearest, done by the host's own rounding modes.
#include "vgpu/device/services.h"

#include <fenv.h>
#include <tgmath.h>

static const int host_modes[] = {[ROUND_NEAREST] = FE_TONEAREST,
                                 [ROUND_ZERO] = FE_TOWARDZERO,
                                 [ROUND_DOWN] = FE_DOWNWARD,
                                 [ROUND_UP] = FE_UPWARD};

// The volatile values hold the arithmetic between the two changes of mode.
#define DEFINE_ROUNDED(name, type)                                                              \
    type name(enum rounded_operation operation, enum rounding rounding, type a, type b, type c) \
    {                                                                                           \
        volatile type x = a, y = b, z = c;                                                      \
        fesetround(host_modes[rounding]);                                                       \
        volatile type result = operation == ROUNDED_ADD        ? x + y                          \
                               : operation == ROUNDED_MULTIPLY ? x * y                          \
                               : operation == ROUNDED_FMA      ? fma(x, y, z)                   \
                               : operation == ROUNDED_DIVIDE   ? x / y                          \
                                                               : sqrt(x);                         \
        fesetround(FE_TONEAREST);                                                               \
        return result;                                                                          \
    }

DEFINE_ROUNDED(round_f32, float)
DEFINE_ROUNDED(round_f64, double)
