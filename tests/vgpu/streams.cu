extern "C" __global__ void produce(char *bytes, int stride)
{
    bytes[threadIdx.x * stride] = stride;
}

extern "C" __global__ void consume(const char *bytes, char *sum)
{
    *sum = bytes[0] + bytes[1];
}

extern "C" __global__ void count(int *total)
{
    atomicAdd(total, 1);
}

extern "C" __global__ void borrow(int frees)
{
    volatile char *block = (char *)malloc(24);
    block[0] = 1;
    if (frees)
        free((char *)block);
}
