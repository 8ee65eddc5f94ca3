#include "tests/targets/faulty/faulty.h"

#include <assert.h>

__global__ void count_marks(const uint8_t *bytes, unsigned *marks, enum device_fault fault)
{
    assert(fault != DEVICE_ASSERT);
    unsigned index = threadIdx.x + (fault == DEVICE_OVERRUN ? 4096 : 0);
    for (unsigned rest = bytes[index]; rest; rest /= 2)
        atomicAdd(marks, 1);
}

bool faulty_pin(void)
{
    static void *pinned;
    return cudaMallocHost(&pinned, FAULTY_SIZE) == cudaSuccess;
}

static uint8_t *device_bytes;
static unsigned *marks;

bool faulty_allocate(void)
{
    return marks || (!cudaMalloc(&device_bytes, FAULTY_SIZE) && !cudaMalloc(&marks, sizeof *marks));
}

bool faulty_launch(const uint8_t *bytes, enum device_fault fault)
{
    if (!faulty_allocate())
        return false;
    if (fault == DEVICE_BAD_CALL)
        return cudaSetDevice(1000) == cudaSuccess;
    if (fault == DEVICE_REFUSED_CALL)
        cudaDestroyTextureObject(0);
    if (cudaMemcpy(device_bytes, bytes, FAULTY_SIZE, cudaMemcpyHostToDevice) ||
        cudaMemset(marks, 0, sizeof *marks))
        return false;
    count_marks<<<1, FAULTY_SIZE>>>(device_bytes, marks, fault);
    return cudaDeviceSynchronize() == cudaSuccess;
}
