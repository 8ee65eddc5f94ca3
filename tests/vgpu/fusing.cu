#include <cuda_fp16.h>

// Each result is x*x - y*y. The values come twice, so that the compiler cannot share the products.
extern "C" __global__ void differences(const float *in, float *out)
{
    out[0] = in[0] * in[0] - in[1] * in[1];
    out[1] = __fmul_rn(in[2], in[2]) - __fmul_rn(in[3], in[3]);

    // A product that is also stored cannot fuse, so the other one does.
    float kept = in[4] * in[4];
    out[2] = kept - in[5] * in[5];
    out[3] = kept;

    // Here x = y = 1 + 2^-10, and rounding a square loses 2^-20.
    __half2 x = __float2half2_rn(in[0] + 0x1p-10F), y = __float2half2_rn(in[1] + 0x1p-10F);
    out[4] = __high2float(x * x - y * y);
}
