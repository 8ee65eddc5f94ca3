// Each kernel is mended if its last argument is 0. A block has 64 threads.
#define KERNEL(name) extern "C" __global__ void name(volatile int *out, int wrong)
#define BARRIER(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

// `wrong` is the first thread to take the second branch.
KERNEL(branching)
{
    if (threadIdx.x < wrong) {
        out[threadIdx.x] = 1;
        __syncthreads(); // one
        out[64] = 2;
    } else {
        atomicAdd((int *)out, 3);
        __syncthreads(); // other
        atomicAdd((int *)out, 4);
    }
}

static __device__ __noinline__ void wait_for_all()
{
    __syncthreads();
}

KERNEL(calling)
{
    if (threadIdx.x < wrong) {
        out[threadIdx.x] = 1;
        wait_for_all();
        out[64] = 2;
    } else {
        atomicAdd((int *)out, 3);
        wait_for_all();
        atomicAdd((int *)out, 4);
    }
}

KERNEL(skipping)
{
    if (threadIdx.x >= wrong)
        __syncthreads();
    out[threadIdx.x] = 1;
}

KERNEL(skipping_a_turn)
{
    for (int turn = 0; turn < 4; turn++)
        if (turn * 64 + threadIdx.x < 256 - wrong) {
            out[threadIdx.x] = turn;
            __syncthreads();
        }
    if (threadIdx.x == 0)
        out[64] = 1;
}

// The second warp gives another count, reduces, arrives twice, or waits for more than there are.
KERNEL(naming)
{
    int count = wrong == 4 ? 96 : 64;
    if (threadIdx.x < 32 && wrong == 3)
        BARRIER("bar.arrive 1, 64; bar.arrive 1, 64;");
    else if (threadIdx.x < 32)
        BARRIER("bar.sync 1, %0;", "r"(count));
    else if (wrong == 1)
        BARRIER("bar.sync 1, 96;");
    else if (wrong == 2)
        BARRIER("{ .reg .pred p; bar.red.or.pred p, 1, 64, 1; }");
    else if (wrong != 3)
        BARRIER("bar.sync 1, %0; // elsewhere", "r"(count));
}

// Each half of a warp gives its own lanes, with those of `wrong` added for the lower half.
KERNEL(masking)
{
    unsigned mask = threadIdx.x % 32 < 16 ? 0xffffU | wrong : 0xffff0000U;
    out[threadIdx.x] = __shfl_xor_sync(mask, (int)threadIdx.x, 1);
}

KERNEL(masking_before_a_barrier)
{
    __syncwarp(threadIdx.x % 32 < 16 ? 0xffffU | wrong : 0xffff0000U);
    __syncthreads();
}

KERNEL(masking_each_other)
{
    __syncwarp(threadIdx.x == 0 ? ~wrong : ~0U);
}

KERNEL(voting_in_a_branch)
{
    int votes = 0;
    if (threadIdx.x % 32 >= wrong)
        votes = __ballot_sync(~0U, out[64]);
    out[threadIdx.x] = votes;
}

// Twenty lanes sum up their numbers. Mended, they drop what comes from the lanes that have left.
KERNEL(summing)
{
    int sum = threadIdx.x;
    if (threadIdx.x >= 20)
        return;
    for (int distance = 16; distance; distance /= 2) {
        int other = __shfl_down_sync(wrong == 1 ? ~0U : 0xfffff, sum, distance);
        if (wrong || threadIdx.x + distance < 20)
            sum += other;
    }
    if (threadIdx.x == 0)
        *out = sum;
}

// Those below are right for any argument.
KERNEL(returning)
{
    __shared__ int values[64];
    if (threadIdx.x < wrong) {
        out[threadIdx.x] = 0;
        return;
    }
    values[threadIdx.x] = __shfl_sync(~0U, (int)threadIdx.x, 31);
    __syncthreads();
    out[threadIdx.x] = values[63];
}

KERNEL(returning_in_a_loop)
{
    for (int half = wrong; half; half /= 2) {
        if (threadIdx.x >= half || out[64] < 0) {
            out[threadIdx.x] = half;
            return;
        }
        __syncthreads();
    }
    atomicAdd((int *)out, 1);
}

// The lanes take different numbers of turns, and so meet at different copies of one barrier.
KERNEL(unrolled)
{
#pragma unroll 4
    for (int i = threadIdx.x; i < 300 + wrong; i += 64)
        __syncthreads();
}

KERNEL(unaligned)
{
    if (threadIdx.x < wrong)
        BARRIER("barrier.sync 0; // one");
    else
        BARRIER("barrier.sync 0; // other");
    out[threadIdx.x] = 1;
}
