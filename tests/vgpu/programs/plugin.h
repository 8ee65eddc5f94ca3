// What the job and its plugin share.
#pragma once

#include <cuda_runtime_api.h>

#define PLUGIN_SYMBOL "producer"
#define CHANNELS 96

struct plugin {
    cudaError_t (*configure)(int pedestal);

    // Turns counts into (count - pedestal) * gain[channel % 3] + 1111, with gains of 2, 3 and 5.
    void (*produce)(int *counts, int channels, cudaStream_t stream);

    // Channels calibrated since the plugin was loaded.
    int (*calibrated)(void);
};
