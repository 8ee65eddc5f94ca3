#include "tests/vgpu/form_frame.h"

#include <stdint.h>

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
