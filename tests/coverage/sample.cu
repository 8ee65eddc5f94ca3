// Reads one letter from the file that it is given. A comment that opens with "counts" has the
// letters for which its line runs, or "all", and then how often it does.
#include <assert.h>
#include <cmath>
#include <stdio.h>

#define THREADS 4

template <typename T> __device__ void put(T *to, int letter)
{
    if (letter == 't' && sizeof(T) == 1)
        *to = 1; // counts: t 4
    to[1] = 2;   // counts: all 8
}

__device__ int scale;

__global__ void branches(int *out, char *bytes, int letter, int rounds)
{
    int *mine = out + 8 * threadIdx.x;
    put(mine, letter);
    put(bytes + 2 * threadIdx.x, letter);
    int value = mine[1];
    if (letter == 's')
        value = value * rounds + 1; // counts: s 4
    mine[2] = value;                // counts: all 4
#pragma unroll 1
    for (int i = 0; i < rounds; i++)
        if (mine[i] * letter == 2 * 'h')
            mine[4] = rounds * rounds - 1;                                 // counts: h 4
    asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 112;" ::"r"(letter)); // 'p'
    asm volatile("@p st.u32 [%0+20], 7; }" ::"l"(mine));                   // counts: p 4
}

__device__ __noinline__ void leave(int letter)
{
    if (letter == 'e')
        asm volatile("exit;"); // counts: e 4
}

__global__ void ends(volatile int *out, int letter)
{
    out[threadIdx.x] = 1; // counts: all 4
    __syncthreads();
    out[threadIdx.x + (letter == 'f') * 4096] = 2;
    out[threadIdx.x] = 3; // counts: .tshpeal 4
    assert(letter != 'a');
    out[threadIdx.x] = 4; // counts: .tshpel 4
    leave(letter);
    out[threadIdx.x] = 5; // counts: .tshpl 4
}

__global__ void lonely(int *out)
{
    assert(*out >= 0 && "never tested");
    out[2] = (int)std::sqrt((float)atomicAdd(out + 3, 1));
    *out += scale; // counts: l 1
#ifdef REBUILT
    out[1] = 1;
#endif
}

int main(int count, char **arguments)
{
    FILE *file = count > 1 ? fopen(arguments[1], "r") : NULL;
    int letter = file ? fgetc(file) : EOF, *out;
    char *bytes;
    if (cudaMalloc(&out, 8 * THREADS * sizeof *out) || cudaMalloc(&bytes, 2 * THREADS) ||
        cudaMemset(out, 0, 8 * THREADS * sizeof *out))
        return 2;
    branches<<<1, THREADS>>>(out, bytes, letter, 2);
    ends<<<1, THREADS>>>(out, letter);
    if (letter == 'l')
        lonely<<<1, 1>>>(out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
