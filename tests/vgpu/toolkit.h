// The toolkit's own libraries at work. Each function reads `count` values in managed memory and
// writes as many; `count` is a multiple of TILE.
#pragma once

#define TILE 128

#ifdef __cplusplus
extern "C" {
#endif

typedef void algorithm(const int *in, int *out, int count);

algorithm thrust_sort, thrust_negate, thrust_total, cub_device_scan, cub_block_sort, cub_block_scan,
    cub_warp_scan, groups_tile_total, groups_large_tile_total, groups_odd_scan, groups_reverse,
    barrier_reverse;

#ifdef __cplusplus
}
#endif
