#define KERNEL extern "C" __global__ void

// The first thread to take the lock keeps it, unless it `releases`.
KERNEL locking(int *lock, int releases)
{
    if (threadIdx.x < 8) {
        while (atomicCAS(lock, 0, 1) != 0)
            continue;
        if (releases)
            atomicExch(lock, 0);
    }
    __syncthreads();
}

static __device__ __noinline__ bool is_set(volatile int *flag)
{
    return *flag;
}

// Sets its own flag once the awaited one is set.
KERNEL waiting(volatile int *awaited, volatile int *own)
{
    while (!__syncthreads_or(is_set(awaited)))
        __nanosleep(100);
    *own = 1;
}

KERNEL waiting_for_the_last_block(volatile int *flag)
{
    if (blockIdx.x == gridDim.x - 1)
        *flag = 1;
    while (!*flag)
        continue;
}

enum { IN_REGISTERS, IN_GLOBAL_MEMORY, IN_SHARED_MEMORY, BY_THE_CLOCK };

// Thread 0 counts for a long time, in one of those ways, and any other waits for it.
KERNEL counting(volatile int *words, int way, int count)
{
    __shared__ volatile int counter;
    if (threadIdx.x) {
        while (!words[0])
            continue;
        return;
    }
    unsigned state = counter = 1;
    for (int i = 0; way == IN_REGISTERS && i < count; i++)
        state = state * state + 3;
    while (way == IN_GLOBAL_MEMORY && atomicAdd((int *)&words[1], 1) < count)
        continue;
    while (way == IN_SHARED_MEMORY && (counter = counter + 1) < count)
        continue;
    while (way == BY_THE_CLOCK && clock64() < count * 1000LL)
        continue;
    words[0] = state | 1;
}
