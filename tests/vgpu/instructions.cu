#include <stdint.h>

// Whichever of the results a form writes comes back in `result`; the others stay zero.
#define BEFORE                                                                                 \
    "{ .reg .b16 a16, b16, c16, d16, t16; .reg .b32 a32, b32, c32, d32, t32, lane, own;"       \
    ".reg .b64 a64, b64, c64, d64, t64, cell; .reg .pred p, q;"                                \
    "mov.b64 a64, %1; mov.b64 b64, %2; mov.b64 c64, %3; mov.b64 cell, %4; mov.u32 lane, "      \
    "%%laneid; mov.b32 own, %5;"                                                               \
    "cvt.u32.u64 a32, a64; cvt.u32.u64 b32, b64; cvt.u32.u64 c32, c64;"                        \
    "cvt.u16.u64 a16, a64; cvt.u16.u64 b16, b64; cvt.u16.u64 c16, c64; setp.ne.u64 p, c64, 0;" \
    "mov.b16 d16, 0; mov.b32 d32, 0; mov.b64 d64, 0; setp.ne.u64 q, c64, c64;"
#define AFTER                                                                                 \
    "cvt.u64.u16 t64, d16; or.b64 d64, d64, t64; cvt.u64.u32 t64, d32; or.b64 d64, d64, t64;" \
    "selp.b64 t64, 1, 0, q; or.b64 %0, d64, t64; }"

extern "C" {
__constant__ int constant;
}

extern "C" __global__ void evaluate(int line, uint64_t a, uint64_t b, uint64_t c, uint64_t *cells)
{
    uint64_t result = 0, *cell = &cells[threadIdx.x];
    __shared__ uint4 rooms[32];
    uint32_t own = (uint32_t)__cvta_generic_to_shared(&rooms[threadIdx.x]);
    *cell = a;
    switch (line) {
#define FORM(ptx, ...)                                             \
    case __LINE__:                                                 \
        asm volatile(BEFORE ptx AFTER                              \
                     : "=l"(result)                                \
                     : "l"(a), "l"(b), "l"(c), "l"(cell), "r"(own) \
                     : "memory");                                  \
        break;
#include "tests/vgpu/instructions.def"
    }
    *cell = result;
}
