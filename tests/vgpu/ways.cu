// One instruction reads at each of these addresses in turn.
extern "C" __global__ void gather(const int *const *addresses, int count, int *sum)
{
#pragma unroll 1
    for (int i = 0; i < count; i++)
        if (addresses[i][1] == 1)
            ++*sum;
}
