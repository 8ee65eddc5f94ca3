#include "tests/vgpu/toolkit.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/barrier>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

namespace groups = cooperative_groups;

struct Rising {
    __device__ bool operator()(int a, int b) const
    {
        return a < b;
    }
};

void thrust_sort(const int *in, int *out, int count)
{
    cudaMemcpy(out, in, count * sizeof *in, cudaMemcpyDefault);
    thrust::sort(thrust::device, out, out + count, Rising());
}

void thrust_negate(const int *in, int *out, int count)
{
    thrust::transform(thrust::device, in, in + count, out, thrust::negate<int>());
}

void thrust_total(const int *in, int *out, int count)
{
    std::fill_n(out, count, thrust::reduce(thrust::device, in, in + count));
}

// Each of its blocks looks back at those before it.
void cub_device_scan(const int *in, int *out, int count)
{
    void *room = nullptr;
    size_t size = 0;
    cub::DeviceScan::InclusiveSum(room, size, in, out, count);
    cudaMalloc(&room, size);
    cub::DeviceScan::InclusiveSum(room, size, in, out, count);
    cudaFree(room);
}

// A kernel in which a block takes a tile, and `in` and `out` point to it.
#define BY_TILE(name)                                                 \
    static __device__ void name##_tile(const int *in, int *out);      \
    static __global__ void name##_kernel(const int *in, int *out)     \
    {                                                                 \
        name##_tile(in + blockIdx.x * TILE, out + blockIdx.x * TILE); \
    }                                                                 \
    void name(const int *in, int *out, int count)                     \
    {                                                                 \
        name##_kernel<<<count / TILE, TILE>>>(in, out);               \
    }                                                                 \
    static __device__ void name##_tile(const int *in, int *out)

BY_TILE(cub_block_sort)
{
    using Sort = cub::BlockRadixSort<int, TILE, 1>;
    __shared__ Sort::TempStorage room;
    int keys[] = {in[threadIdx.x]};
    Sort(room).Sort(keys);
    out[threadIdx.x] = keys[0];
}

BY_TILE(cub_block_scan)
{
    using Scan = cub::BlockScan<int, TILE>;
    __shared__ Scan::TempStorage room;
    Scan(room).InclusiveSum(in[threadIdx.x], out[threadIdx.x]);
}

BY_TILE(cub_warp_scan)
{
    using Scan = cub::WarpScan<int, 16>;
    __shared__ Scan::TempStorage rooms[TILE / 16];
    Scan(rooms[threadIdx.x / 16]).InclusiveSum(in[threadIdx.x], out[threadIdx.x]);
}

BY_TILE(groups_tile_total)
{
    auto tile = groups::tiled_partition<8>(groups::this_thread_block());
    out[threadIdx.x] = groups::reduce(tile, in[threadIdx.x], groups::plus<int>());
}

// From sm_80 on, `room` is empty and the tiles meet in reserved shared memory.
BY_TILE(groups_large_tile_total)
{
    __shared__ groups::block_tile_memory<TILE> room;
    auto tile = groups::tiled_partition<64>(groups::this_thread_block(room));
    out[threadIdx.x] = groups::reduce(tile, in[threadIdx.x], groups::plus<int>());
}

// The odd values of a warp are summed apart from the even ones.
BY_TILE(groups_odd_scan)
{
    auto warp = groups::tiled_partition<32>(groups::this_thread_block());
    int value = in[threadIdx.x];
    out[threadIdx.x] = groups::inclusive_scan(groups::binary_partition(warp, value & 1), value);
}

BY_TILE(groups_reverse)
{
    alignas(16) __shared__ int values[TILE];
    groups::thread_block block = groups::this_thread_block();
    groups::memcpy_async(block, values, in, cuda::aligned_size_t<16>(sizeof values));
    groups::wait(block);
    out[threadIdx.x] = values[TILE - 1 - threadIdx.x];
}

// On sm_90 this is a bulk copy, which an mbarrier tracks.
#pragma nv_diag_suppress static_var_with_dynamic_init
BY_TILE(barrier_reverse)
{
    alignas(16) __shared__ int values[TILE];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    groups::thread_block block = groups::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, TILE);
    block.sync();
    cuda::memcpy_async(block, values, in, cuda::aligned_size_t<16>(sizeof values), barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] = values[TILE - 1 - threadIdx.x];
}
