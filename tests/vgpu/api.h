// The kernels of api.cu, and what the tests of the runtime's calls share. They see two devices.
#pragma once

#include "tests/vgpu/rig.h"

#define assert_success(call) assert_int_equal(call, cudaSuccess)

// CUDA 12 has CUDA 13's forms of these under other names.
#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#endif

kernel append_digit, read_fresh, shake_hands, rotate;
const void *factor_symbol(void);

static inline cudaError_t try_append(cudaStream_t stream, int *number, int digit)
{
    return LAUNCH_ON(stream, append_digit, 1, 1, 0, &number, &digit);
}

static inline void append(cudaStream_t stream, int *number, int digit)
{
    assert_success(try_append(stream, number, digit));
}

// Resets both devices and makes the first the current one.
static inline void begin(uint64_t seed)
{
    assert_success(cudaSetDevice(1));
    assert_success(cudaDeviceReset());
    assert_success(cudaSetDevice(0));
    rig_begin((struct environment){seed});
}

static inline cudaStream_t new_stream(unsigned flags)
{
    cudaStream_t stream;
    assert_success(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static inline cudaEvent_t new_event(void)
{
    cudaEvent_t event;
    assert_success(cudaEventCreate(&event));
    return event;
}

static inline int *new_number(void)
{
    return rig_upload(&(int){0}, sizeof(int));
}

static inline int value_of(const int *number)
{
    int value;
    assert_success(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDefault));
    return value;
}

static inline struct cudaMemLocation on_device(int index)
{
    return (struct cudaMemLocation){cudaMemLocationTypeDevice, index};
}
