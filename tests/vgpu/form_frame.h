// The PTX around a form of instructions.def. Its operands are the result, a, b, c, the address of
// the lane's cell, and that of its room in shared memory.
#pragma once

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
