// Kernels that are right under every schedule, and need threads to take turns to end at all.
#define KERNEL extern "C" __global__ void

// The threads beyond `count` leave before the barriers.
KERNEL sum_by_halving(int *sums, int count)
{
    extern __shared__ int values[];
    int self = threadIdx.x;
    if (self >= count)
        return;
    values[self] = self + blockIdx.x;
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (self < half && self + half < count)
            values[self] += values[self + half];
    }
    int odd = __syncthreads_count(self % 2);
    if (self == 0)
        sums[blockIdx.x] = values[0] * 1000 + odd;
}

// The two halves of each exchange stand at different places in the code.
KERNEL exchange_apart(int *out)
{
    int lane = threadIdx.x % 32, value;
    if (lane % 2)
        value = 1000 + __shfl_xor_sync(~0U, lane, 1);
    else
        value = __shfl_xor_sync(~0U, -lane, 1) * 3;
    unsigned group = lane < 8 ? 0xffU : ~0xffU;
    out[threadIdx.x] = value + 10000 * __popc(__ballot_sync(group, lane % 4 == 0));
}

KERNEL count_under_lock(int *lock, volatile int *count)
{
    while (atomicCAS(lock, 0, 1) != 0)
        continue;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

// Each block waits for the one after it.
KERNEL relay(volatile int *flags)
{
    while (blockIdx.x + 1 < gridDim.x && !flags[blockIdx.x + 1])
        __syncthreads();
    flags[blockIdx.x] = 1;
}

KERNEL wait_then_set(volatile int *awaited, volatile int *own)
{
    while (awaited && !*awaited)
        continue;
    *own = 1;
}

// One warp hands eight values to another through two named barriers.
KERNEL hand_over(int *total)
{
    __shared__ int slot;
    for (int i = 1; i <= 8; i++) {
        if (threadIdx.x < 32) {
            if (threadIdx.x == 0)
                slot = i;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else if (threadIdx.x < 64) {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            atomicAdd(total, slot);
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

struct pair {
    short small;
    double large;
};

// It stops at a barrier deep inside, while its callers' locals are pointed to.
static __device__ __noinline__ pair descend(pair from, const int *outer, int depth)
{
    int own[2] = {outer[depth % 2] + 1, outer[1 - depth % 2] + 1};
    __syncthreads();
    if (depth == 0)
        return {(short)(own[0] + own[1]), from.large};
    pair below = descend({0, from.large * 2}, own, depth - 1);
    return {(short)(below.small + from.small), below.large};
}

static __device__ int twice(int value)
{
    return 2 * value;
}

static __device__ int negated(int value)
{
    return -value;
}

__device__ int (*operations[])(int) = {twice, negated};
__constant__ int offsets[] = {100, 200};

KERNEL call_around(int *out, int depth)
{
    int start[2] = {(int)threadIdx.x, 0};
    pair result = descend({1, 1}, start, depth);
    out[threadIdx.x] =
        operations[threadIdx.x % 2](result.small + (int)result.large) + offsets[threadIdx.x % 2];
}

KERNEL take_tickets(int *next, int *order)
{
    int self = (blockIdx.y * gridDim.x + blockIdx.x) * 64 + (threadIdx.z * 2 + threadIdx.y) * 8 +
               threadIdx.x;
    order[self] = atomicAdd(next, 1);
}
